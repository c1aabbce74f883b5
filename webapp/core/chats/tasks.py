"""Tasks: one request in a channel, from the moment that it is accepted to its end."""

import contextlib
import os
import time
import uuid
from collections.abc import Sequence
from enum import StrEnum
from typing import Any

from sqlalchemy import Index, bindparam, func, select, text, update
from sqlalchemy.orm import Mapped, mapped_column

from webapp.core.chats import channels, deltas, events, live
from webapp.core.chats.channels import Channel
from webapp.core.chats.events import Event, Kind
from webapp.infra import clock
from webapp.infra.db import store
from webapp.infra.db.columns import Base, InProject, JsonObject
from webapp.infra.db.query import Query
from webapp.infra.errors import Conflict, NotFound
from webapp.infra.redis import bus, job_queue
from webapp.infra.signals import Signal
from webapp.infra.text.i18n import _


class Status(StrEnum):
    PENDING = "pending"
    RUNNING = "running"
    PLANNING = "planning"  # waits for a person, and holds neither a worker nor its channel
    COMPLETED = "completed"
    FAILED = "failed"
    CANCELLED = "cancelled"


ACTIVE = (Status.PENDING, Status.RUNNING, Status.PLANNING)
FINAL = (Status.COMPLETED, Status.FAILED, Status.CANCELLED)
_UNINDEXED = text("indexed_at IS NULL")


def _partial(*columns: str, unique: bool = False) -> Index:
    present = text(f"{columns[-1]} IS NOT NULL")
    return Index(None, *columns, unique=unique, sqlite_where=present, postgresql_where=present)


class Task(Base):
    __tablename__ = "tasks"
    __table_args__ = (
        Index(None, "project_id", "created_at", unique=True),  # so a time is a cursor that parts no two rows
        Index(None, "project_id", "status", "created_at"),
        Index(None, "project_id", "workspace_id", "created_at"),
        Index(None, "project_id", "key_id", "created_at"),
        Index(None, "channel_id", "last_event_id", "queued_at"),
        _partial("project_id", "queued_at"),
        _partial("key_id", "idempotency_key", unique=True),
        Index(None, "indexed_at", "project_id", "created_at", sqlite_where=_UNINDEXED, postgresql_where=_UNINDEXED),
    )

    id: Mapped[str] = mapped_column(primary_key=True)
    project_id: Mapped[InProject]
    channel_id: Mapped[str]
    channel_key: Mapped[str]
    workspace_id: Mapped[str | None]
    scope: Mapped[str]
    source: Mapped[str]  # page, api, invoke, session, schedule or build
    key_id: Mapped[str | None]
    user_id: Mapped[int | None]
    idempotency_key: Mapped[str | None]
    agent_id: Mapped[str | None]  # the channel's own agent: none in a group chat
    assignee_id: Mapped[str | None]  # the agent that answers, once that is known
    mode: Mapped[str | None]  # plan or auto, where the caller said
    plan_mode: Mapped[bool]
    attended: Mapped[bool]  # false when a caller blocks on the answer, so that nobody could approve anything
    status: Mapped[str]
    queued_at: Mapped[int | None]  # its place in the channel's queue, while it runs or could
    crashes: Mapped[int] = mapped_column(server_default="0")
    plan_id: Mapped[str | None]
    first_event_id: Mapped[int]
    last_event_id: Mapped[int | None]  # set when it ends
    created_at: Mapped[int]
    updated_at: Mapped[int]
    started_at: Mapped[int | None]
    completed_at: Mapped[int | None]
    indexed_at: Mapped[int | None]  # set once search knows all of its messages
    extra: Mapped[JsonObject]  # the caller's metadata
    content: Mapped[str]
    result_summary: Mapped[str | None]


ended = Signal[[Any, str]]()  # with the summary, which unlike the stored one can be translated


def new_id() -> str:
    """A version 7 UUID: ids that rise with time keep the indexes' newest pages together."""
    raw = bytearray((clock.now() // 1000).to_bytes(6) + os.urandom(10))
    raw[6], raw[8] = raw[6] & 0x0F | 0x70, raw[8] & 0x3F | 0x80
    return str(uuid.UUID(bytes=bytes(raw)))


TABLE = Task.__table__
BY_ID = Task.id == bindparam("task_id")
ACTIVE_IN_CHANNEL = (Task.channel_id == bindparam("channel"), Task.last_event_id.is_(None))
_GET = Query(lambda: select(TABLE).where(BY_ID))
_ACTIVE = Query(
    lambda: (
        select(Task.id, Task.status, Task.mode, Task.plan_mode, Task.plan_id, Task.started_at)
        .where(*ACTIVE_IN_CHANNEL)
        .order_by(Task.first_event_id)
    )
)
_FLOOR = select(Channel.floor).where(Channel.id == bindparam("channel")).scalar_subquery()
_ENDED = Query(
    lambda: (
        select(Task.id, Task.status, Task.result_summary, Task.last_event_id)
        .where(Task.channel_id == bindparam("channel"), Task.last_event_id > _FLOOR)
        .where(Task.last_event_id.between(bindparam("since"), bindparam("through")))
        .order_by(Task.last_event_id.desc())
        .limit(20)
    )
)
_MOVE = Query(
    lambda: (
        update(Task)
        .where(BY_ID)
        .values(
            {name: bindparam(name) for name in ("status", "queued_at", "updated_at")}
            | {name: bindparam(name) for name in ("last_event_id", "completed_at", "result_summary")}
            | {"plan_id": func.coalesce(bindparam("plan", type_=Task.plan_id.type), Task.plan_id)}
        )
        .returning(TABLE)
    )
)
_RELEASE = Query(
    lambda: (
        update(Channel)
        .where(Channel.id == bindparam("channel"), Channel.task_id == bindparam("holder"))
        .values(task_id=None, claim=None, lease_until=None)
    )
)


def next_in_line() -> Any:
    return select(Task.id).where(*ACTIVE_IN_CHANNEL, Task.queued_at.is_not(None)).order_by(Task.queued_at).limit(1)


_NEXT = Query(next_in_line)


def get(project_id: str, task_id: str) -> Any:
    task = _GET.first(task_id=task_id.lower())
    if not task or task.project_id != project_id:
        raise NotFound(_("There is no such task."))
    return task


def active_in(channel_id: str) -> list[Any]:
    return _ACTIVE.all(channel=channel_id)


def ended_between(channel_id: str, since: int, through: int) -> list[Any]:
    """The last 20, in the order of their ends."""
    return _ENDED.all(channel=channel_id, since=since, through=through)[::-1]


def enqueue_next(project_id: str, channel_id: str) -> None:
    """Ask for a worker, if a task is in line in this channel."""
    if head := _NEXT.first(channel=channel_id):
        enqueue(project_id, channel_id, head.id)


def enqueue(project_id: str, channel_id: str, task_id: str) -> None:
    job_queue.enqueue("task", project_id=project_id, channel_id=channel_id, task_id=task_id)


def release(task: Any) -> None:
    _RELEASE.run(channel=task.channel_id, holder=task.id)


def transition(
    task: Any,
    status: Status,
    summary: str = "",
    *,
    drafts: Sequence[Event] = (),
    claim: str | None = None,
    plan_id: str | None = None,
    **data: Any,
) -> Any:
    """Log `drafts` and a new status together. `running` puts the task back in line; any other takes it out.

    A worker passes its claim. Anyone else holds the channel's lock, and has checked the status under it.
    """
    final = status in FINAL
    with store.transaction():
        change = events.draft(task.id, Kind.STATUS, summary, status=status.value, **data)
        at = events.append(task.channel_id, [*drafts, change], claim)[-1].id
        moved = _MOVE.first(
            task_id=task.id,
            status=status.value,
            queued_at=at if status == Status.RUNNING else None,
            updated_at=at,
            last_event_id=at if final else None,
            completed_at=at if final else None,
            result_summary=str(summary) if final else None,
            plan=plan_id,
        )
        release(task)
        enqueue_next(task.project_id, task.channel_id)
        if final:
            ended.send(moved, summary)
    return moved


def cancel(task: Any, reason: str) -> Any:
    """Stop a task wherever it is. The words so far are kept. Stopping it twice is harmless."""
    call = deltas.open_call(task.channel_id)
    return _stop(task, reason, deltas.so_far(task.channel_id, call.id) if call and call.task_id == task.id else "")


def _stop(task: Any, reason: str, partial: str = "") -> Any:
    with store.transaction():
        channels.lock(task.channel_id)
        task = get(task.project_id, task.id)
        if task.status == Status.CANCELLED:
            return task
        if task.status in FINAL:
            raise Conflict(_("This task has already ended."))
        bus.publish("stop", task.id)
        return transition(task, Status.CANCELLED, reason, partial=partial)


def cancel_all(*conditions: Any, reason: str) -> int:
    """Stop the active tasks that meet these conditions, and say how many there were."""
    stopped = 0
    for task in store.rows(select(TABLE).where(Task.status.in_(ACTIVE), *conditions).order_by(Task.created_at.desc())):
        with contextlib.suppress(Conflict):
            _stop(task, reason)
            stopped += 1
    return stopped


def wait(task: Any, seconds: float | None = None) -> Any:
    """The task once it has ended or needs approval, or as it stands when the time is up."""
    for _change in watch(task.channel_id, seconds):
        task = get(task.project_id, task.id)
        if task.status in (Status.PLANNING, *FINAL):
            break
    return task


def watch(channel_id: str, seconds: float | None) -> Any:
    """Yields at once, after each change of status in a channel, and when the time is up."""
    cursor = channels.last_event_id(channel_id)
    yield
    if seconds == 0:
        return
    deadline = None if seconds is None else time.monotonic() + seconds
    with contextlib.closing(live.follow(channel_id, cursor, tick=min(seconds or 1, 1))) as batches:
        for batch in batches:
            late = deadline is not None and time.monotonic() >= deadline
            if late or any(isinstance(item, Event) and item.kind == Kind.STATUS for item in batch):
                yield
            if late:
                return


def list_page(
    project_id: str,
    *,
    key_id: str | None = None,
    workspace_id: str | None = None,
    status: str | None = None,
    before: int | None = None,
    offset: int = 0,
    limit: int = 20,
) -> tuple[Sequence[Any], bool]:
    """A page of tasks, newest first, and whether older ones remain."""
    wanted = {"project_id": project_id, "key_id": key_id, "workspace_id": workspace_id, "status": status}
    statement = select(TABLE).filter_by(**{name: value for name, value in wanted.items() if value})
    if before is not None:
        statement = statement.where(Task.created_at < before)
    found = store.rows(statement.order_by(Task.created_at.desc()).offset(offset).limit(limit + 1))
    return found[:limit], len(found) > limit


def busy_agents(project_id: str) -> set[str]:
    in_line = select(Task.assignee_id).where(Task.project_id == project_id, Task.queued_at.is_not(None))
    return set(filter(None, store.scalars(in_line.distinct())))
