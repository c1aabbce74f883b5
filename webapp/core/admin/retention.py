"""How long ended tasks are kept, with their messages and logs. Usage, the audit log, memory and files stay."""

import time

from sqlalchemy import ScalarSelect, delete, func, select, update

from webapp.core.accounts import audit
from webapp.core.accounts.access import Actor, Right
from webapp.core.accounts.projects import Project
from webapp.core.chats.channels import Channel
from webapp.core.chats.event_types import MESSAGES
from webapp.core.chats.events import EventRow
from webapp.core.chats.tasks import Task
from webapp.core.inbox import inbox
from webapp.infra import clock
from webapp.infra.db import options, store
from webapp.infra.text.i18n import _

MAX_DAYS = 36_500
BATCH = 50


def days() -> int | None:
    """None keeps everything."""
    return options.get("retention_days")


def set_days(actor: Actor, chosen: int | None) -> None:
    actor.require(Right.WRITE_SYSTEM)
    with store.transaction():
        audit.record(actor, "settings.changed", "retention", audit.differences((_("Days to keep"), days(), chosen)))
        options.put("retention_days", chosen)


def purge() -> None:
    while (kept := days()) and _purge_batch(clock.now() - kept * clock.DAY):
        time.sleep(0.02)  # lets other writers take their turn


def _purge_batch(cutoff: int) -> bool:
    old = (Task.project_id.in_(select(Project.id)), Task.created_at < cutoff, Task.completed_at < cutoff)
    if not (to_delete := store.rows(select(Task.id, Task.channel_id).where(*old).limit(BATCH))):
        return False
    ids, touched = [task.id for task in to_delete], Channel.id.in_({task.channel_id for task in to_delete})
    with store.transaction(durable=False):
        store.scalars(select(Channel.id).where(touched).order_by(Channel.id).with_for_update())
        store.execute(update(Channel).where(touched).values(message_count=Channel.message_count - _messages_of(ids)))
        store.execute(delete(EventRow).where(EventRow.task_id.in_(ids)))
        inbox.resolve_all(select(Task.id).where(Task.id.in_(ids)))
        store.execute(delete(Task).where(Task.id.in_(ids)))
    return True


def _messages_of(task_ids: list[str]) -> ScalarSelect[int]:
    """For a statement on channels: how many of each one's messages belong to these tasks."""
    counted = select(func.count()).join_from(Task, EventRow, EventRow.task_id == Task.id)
    counted = counted.where(Task.id.in_(task_ids), Task.channel_id == Channel.id, Task.first_event_id > Channel.floor)
    return counted.where(EventRow.kind.in_(MESSAGES)).scalar_subquery()
