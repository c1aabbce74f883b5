"""Erasing a project with its files. Its audit rows stay."""

import shutil

from sqlalchemy import delete, exists, select

from webapp.core import access, audit, projects, signals, store, tasks, threads
from webapp.core.access import Actor, Right
from webapp.core.channels import Channel
from webapp.core.config import settings
from webapp.core.events import EventRow
from webapp.core.i18n import _
from webapp.core.inbox import InboxItem
from webapp.core.memory import Memory
from webapp.core.projects import Project
from webapp.core.schedules.tables import Execution, Schedule
from webapp.core.sessions import Session
from webapp.core.tasks import Task
from webapp.core.usage.tables import AgentDayTotal, ModelCall
from webapp.core.workspaces import Workspace


def delete_project(actor: Actor) -> None:
    """The project's own row goes last, so that an owner can finish a deletion that a crash cut short."""
    actor.require(Right.MANAGE)
    project = projects.get(actor.project_id)
    _erase_history(project.id)
    with store.transaction():
        signals.project_deleting.send(project.id)
        store.execute(delete(Project).where(Project.id == project.id))
        audit.record(actor, "project.deleted", project.name)
        access.announce_change()
    threads.run(shutil.rmtree, settings().files / project.id, ignore_errors=True)


def _erase_history(project_id: str) -> None:
    """The tables that grow with use. One transaction over years of them would keep every other project from writing."""
    tasks.cancel_all(Task.project_id == project_id, reason=_("The project was deleted."))
    store.delete_in_batches(Task, Task.project_id == project_id, Task.status.in_(tasks.FINAL))
    for channel_id in store.find(select(Channel.id).where(Channel.project_id == project_id)):
        store.delete_in_batches(EventRow, EventRow.channel_id == channel_id)
    for schedule_id in store.find(select(Schedule.id).where(Schedule.project_id == project_id)):
        store.delete_in_batches(Execution, Execution.schedule_id == schedule_id)
    for model in (ModelCall, AgentDayTotal, Memory, InboxItem, Session, Workspace):
        store.delete_in_batches(model, model.project_id == project_id)
    store.delete_in_batches(Channel, Channel.project_id == project_id, ~exists().where(Task.channel_id == Channel.id))
