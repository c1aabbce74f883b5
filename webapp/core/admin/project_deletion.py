"""Erasing a project with its files. Its audit rows stay."""

import shutil

from sqlalchemy import delete, exists, select

from webapp.core.accounts import access, audit, projects
from webapp.core.accounts.access import Actor, Right
from webapp.core.accounts.projects import Project
from webapp.core.builds import slugs
from webapp.core.chats import cancellation, tasks
from webapp.core.chats.channels import Channel
from webapp.core.chats.events import EventRow
from webapp.core.chats.memory import Memory
from webapp.core.chats.tasks import Task
from webapp.core.inbox.inbox import InboxItem
from webapp.core.schedules.tables import Execution, Schedule
from webapp.core.usage.tables import AgentDayTotal, ModelCall
from webapp.core.workspaces.sessions import Session
from webapp.core.workspaces.workspaces import Workspace
from webapp.infra.db import store
from webapp.infra.process import threads
from webapp.infra.process.config import settings
from webapp.infra.text.i18n import _


def delete_project(actor: Actor) -> None:
    """The project's own row goes last, so that an owner can finish a deletion that a crash cut short."""
    actor.require(Right.MANAGE)
    project = projects.get(actor.project_id)
    _erase_history(project.id)
    with store.transaction():
        _cancel_tasks(project.id)  # those that arrived while the history was erased
        slugs.release(project.id)
        store.execute(delete(Project).where(Project.id == project.id))
        audit.record(actor, "project.deleted", project.name)
        access.announce_change()
    threads.run(shutil.rmtree, settings().files / project.id, ignore_errors=True)


def _cancel_tasks(project_id: str) -> None:
    cancellation.cancel_all(Task.project_id == project_id, reason=_("The project was deleted."))


def _erase_history(project_id: str) -> None:
    """The tables that grow with use. One transaction over years of them would keep every other project from writing."""
    _cancel_tasks(project_id)
    store.delete_in_batches(Task, Task.project_id == project_id, Task.status.in_(tasks.FINAL))
    for channel_id in store.scalars(select(Channel.id).where(Channel.project_id == project_id)):
        store.delete_in_batches(EventRow, EventRow.channel_id == channel_id)
    for schedule_id in store.scalars(select(Schedule.id).where(Schedule.project_id == project_id)):
        store.delete_in_batches(Execution, Execution.schedule_id == schedule_id)
    for model in (ModelCall, AgentDayTotal, Memory, InboxItem, Session, Workspace):
        store.delete_in_batches(model, model.project_id == project_id)
    store.delete_in_batches(Channel, Channel.project_id == project_id, ~exists().where(Task.channel_id == Channel.id))
