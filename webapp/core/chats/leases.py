"""How a worker takes a task and keeps it.

The claim sits on the channel's row. So a channel runs one task at a time, and the statement that numbers a
worker's events is also the one that checks its claim.
"""

import secrets
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from sqlalchemy import bindparam, exists, func, select, update
from sqlalchemy.orm import aliased

from webapp.core.chats import events, tasks
from webapp.core.chats.channels import Channel
from webapp.core.chats.event_types import Kind, StatusChange
from webapp.core.chats.tasks import BY_ID, Status, Task, TaskRow
from webapp.infra import clock
from webapp.infra.db import store
from webapp.infra.db.query import Query

LEASE = 12 * clock.SECOND
RENEW_SECONDS = 3


class Claim(NamedTuple):
    token: str
    task: TaskRow


class _NotNext(Exception):
    """Rolls the claim back, since another task is ahead in the channel's queue."""


_CLAIM = Query(
    lambda: (
        update(Channel)
        .where(Channel.id == bindparam("channel"), Channel.claim.is_(None))
        .values(task_id=bindparam("holder"), claim=bindparam("token"), lease_until=bindparam("until"))
    )
)
_NOW = bindparam("now", type_=Task.updated_at.type)
_START = Query(
    lambda: (
        update(Task)
        .where(BY_ID, Task.id == tasks.select_next().correlate(None).scalar_subquery())
        .values(status=Status.RUNNING.value, started_at=func.coalesce(Task.started_at, _NOW), updated_at=_NOW)
        .returning(*tasks.COLUMNS)
    ),
    TaskRow,
)
_EXPIRED = Query(lambda: select(Channel.id).where(Channel.lease_until < _NOW))


def claim(channel_id: str, task_id: str) -> Claim | None:
    """Take a task, if it is next in its channel and no worker is at work there."""
    token = secrets.token_hex(12)
    try:
        with store.transaction(durable=False):
            now = clock.now()
            if not _CLAIM.run(channel=channel_id, holder=task_id, token=token, until=now + LEASE):
                return None
            if not (task := _START.first(task_id=task_id, channel=channel_id, now=now)):
                raise _NotNext
            if task.started_at == now:
                running = events.draft(task_id, Kind.STATUS, "", StatusChange(status=Status.RUNNING.value))
                events.append(channel_id, [running], token)
    except _NotNext:
        return None
    return Claim(token, task)


def renew(tokens: Collection[str]) -> set[str]:
    """Extend these claims, and say which of them still hold."""
    held = (Channel.lease_until.is_not(None), Channel.claim.in_(tokens))
    # A row that another process has locked waits for the next round, so that it holds up no other lease.
    free = select(Channel.id).where(*held).with_for_update(skip_locked=True)
    with store.transaction(durable=False):
        store.execute(update(Channel).where(Channel.id.in_(free)).values(lease_until=clock.now() + LEASE))
        return set(filter(None, store.scalars(select(Channel.claim).where(*held))))


def release(held: Claim) -> None:
    """Leave a task for the next worker, which continues from its last step."""
    task = held.task
    with store.transaction():
        if _clear_claims(Channel.id == task.channel_id, Channel.claim == held.token):
            tasks.enqueue_next(task.project_id, task.channel_id)


def expire() -> None:
    """Take tasks away from workers that died or froze."""
    for channel in _EXPIRED.all(now=clock.now()):
        with store.transaction(durable=False):
            expired = (Channel.id == channel.id, Channel.lease_until < clock.now())
            if task_id := store.first(select(Channel.task_id).where(*expired).with_for_update(skip_locked=True)):
                _clear_claims(*expired)
                store.execute(update(Task).where(Task.id == task_id).values(crashes=Task.crashes + 1))


def _clear_claims(*conditions: Any) -> int:
    return store.execute(update(Channel).where(*conditions).values(task_id=None, claim=None, lease_until=None))


def _unclaimed() -> Any:
    other = aliased(Task)
    earlier = (other.channel_id == Task.channel_id, other.last_event_id.is_(None), other.queued_at < Task.queued_at)
    held = exists().where(Channel.id == Task.channel_id, Channel.claim.is_not(None))
    queued = select(Task.project_id, Task.channel_id, Task.id).where(Task.queued_at.is_not(None))
    return queued.where(Task.queued_at < _NOW, ~held, ~exists().where(*earlier))


_UNCLAIMED = Query(_unclaimed)


def unclaimed(older_than: int = clock.SECOND) -> Sequence[Any]:
    """Tasks that could run but have no worker, since Redis lost their job or their worker died."""
    return _UNCLAIMED.all(now=clock.now() - older_than)
