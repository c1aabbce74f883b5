"""Deleting a project: it is closed at once, and a worker erases it with its files. Its audit rows stay."""

import contextlib
from typing import Any

from sqlalchemy import delete, exists, select, update

from webapp.core.accounts import access, audit, projects
from webapp.core.accounts.access import Actor, Right
from webapp.core.accounts.invitations import Invitation
from webapp.core.accounts.keys import Key
from webapp.core.accounts.members import Member
from webapp.core.accounts.projects import Project
from webapp.core.agents.tables import Agent
from webapp.core.builds import slugs
from webapp.core.builds.tables import Build, Subscription
from webapp.core.chats import cancellation, tasks
from webapp.core.chats.channels import Channel
from webapp.core.chats.events import EventRow
from webapp.core.chats.memory import Memory
from webapp.core.chats.tasks import Task
from webapp.core.inbox.inbox import InboxItem
from webapp.core.notify.channels import NotifyChannel
from webapp.core.schedules.tables import Execution, Schedule
from webapp.core.usage.tables import AgentDayTotal, ModelCall
from webapp.core.workspaces.sessions import Session
from webapp.core.workspaces.workspaces import Workspace
from webapp.infra import clock, locks
from webapp.infra.db import store
from webapp.infra.folders import remove_tree
from webapp.infra.process import threads
from webapp.infra.process.config import settings
from webapp.infra.text.i18n import _


def delete_project(actor: Actor) -> None:
    actor.require(Right.MANAGE)
    project, now = projects.get(actor.project_id), clock.now()
    _cancel_tasks(project.id, Task.status == tasks.Status.RUNNING)
    with store.transaction():
        store.execute(update(Project).filter_by(id=project.id).values(deleted_at=now, is_public=False))
        slugs.release(project.id)
        for model in (Member, Key, Invitation, Build, Subscription, NotifyChannel):
            store.execute(delete(model).filter_by(project_id=project.id))
        store.execute(delete(InboxItem).filter_by(project_id=project.id, admins_only=True))
        store.execute(update(Agent).filter_by(project_id=project.id, archived_at=None).values(archived_at=now))
        store.execute(update(Schedule).filter_by(project_id=project.id).values(next_run_at=None))
        audit.record(actor, "project.deleted", project.name)
        access.announce_change()


def erase_deleted() -> None:
    """The project's own row goes last, so that an erasure that a crash cut short is taken up again."""
    for project_id in store.scalars(select(Project.id).where(Project.deleted_at.is_not(None))):
        with contextlib.suppress(TimeoutError), locks.hold(settings().files / "erasure.lock", seconds=0):
            _erase_history(project_id)
            threads.run(remove_tree, settings().files / project_id)
            store.execute(delete(Project).filter_by(id=project_id))


def _cancel_tasks(project_id: str, *only: Any) -> None:
    cancellation.cancel_all(Task.project_id == project_id, *only, reason=_("The project was deleted."))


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
