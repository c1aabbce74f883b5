"""Deleting conversations for good. They are hidden at once, and then erased in batches that block no other writer."""

import math
import time

from sqlalchemy import Select, delete, select, update

from webapp.core.accounts import access, audit
from webapp.core.chats import channels, tasks
from webapp.core.chats.channels import Channel, ChannelKind
from webapp.core.chats.events import EventRow
from webapp.core.chats.plans import Plan
from webapp.core.chats.tasks import Task
from webapp.infra import clock
from webapp.infra.db import store
from webapp.infra.signals import Signal

BATCH = 50  # tasks

erasing = Signal[[list[str]]]()  # whoever keeps words of these tasks must drop them


def hide(channel_ids: Select[str]) -> None:
    """The caller has locked these channels, and stopped their tasks."""
    blank = {"floor": Channel.last_event_id, "summaries": None, "message_count": 0}
    store.execute(update(Channel).where(Channel.id.in_(channel_ids.correlate(None))).values(blank))
    store.execute(delete(Plan).where(Plan.channel_id.in_(channel_ids)))
    access.announce_change()


def erase_hidden(seconds: float = math.inf) -> None:
    """What is left when the time is up waits for the next call."""
    deadline = time.monotonic() + seconds
    while (started := time.monotonic()) < deadline and (
        due := store.first(select(Channel.id).where(channels.UNERASED))
    ):
        _erase_batch(due)
        time.sleep((time.monotonic() - started) / 2)  # leaves a third of the time to other writers


def _erase_batch(channel_id: str) -> None:
    with store.transaction(durable=False):
        channels.lock(channel_id)
        if not (channel := channels.find(channel_id)):
            return
        hidden = (Task.channel_id == channel_id, Task.last_event_id.between(channel.erased_to + 1, channel.floor))
        batch = store.rows(select(Task.id, Task.last_event_id).where(*hidden).order_by(Task.last_event_id).limit(BATCH))
        task_ids, through = [task.id for task in batch], batch[-1].last_event_id if batch else channel.floor
        store.execute(update(Task).where(Task.id.in_(task_ids)).values(indexed_at=clock.now()))
        store.execute(update(Task).where(Task.id.in_(task_ids), Task.key_id.is_(None)).values(tasks.ERASED))
        store.execute(delete(EventRow).where(EventRow.channel_id == channel_id, EventRow.id <= through))
        audit.forget_subjects(task_ids)
        erasing.send(task_ids)
        if channel.kind == ChannelKind.PERSONAL:  # no program can ask for these tasks later
            store.execute(delete(Task).where(Task.id.in_(task_ids)))
        store.execute(update(Channel).where(Channel.id == channel_id).values(erased_to=through))
