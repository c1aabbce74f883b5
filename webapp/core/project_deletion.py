"""Erasing a project with its files. Its usage and audit rows stay."""

import shutil
import time

import gevent
from sqlalchemy import delete, select, tuple_

from webapp.core import access, audit, projects, signals, store, tasks
from webapp.core.access import Actor, Right
from webapp.core.channels import Channel
from webapp.core.config import settings
from webapp.core.events import EventRow
from webapp.core.i18n import _
from webapp.core.projects import Project
from webapp.core.tasks import Task

BATCH = 500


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
    gevent.get_hub().threadpool.apply(shutil.rmtree, (settings().files / project.id,), {"ignore_errors": True})


def _erase_history(project_id: str) -> None:
    """In batches: one transaction over years of events would keep every other project from writing."""
    with store.transaction():
        tasks.cancel_all(Task.project_id == project_id, reason=_("The project was deleted."))
    logged = (EventRow.channel_id, EventRow.id)
    its_events = select(*logged).join(Channel).where(Channel.project_id == project_id)
    ended = select(Task.id).where(Task.project_id == project_id, Task.status.in_(tasks.FINAL))
    for batch in (
        delete(Task).where(Task.id.in_(ended.limit(BATCH))),
        delete(EventRow).where(tuple_(*logged).in_(its_events.limit(BATCH))),
    ):
        while store.execute(batch):
            time.sleep(0.005)
