"""Tasks: one request in a channel, from the moment that it is accepted to its end."""

import os
import uuid
from collections.abc import Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Executable, Index, bindparam, func, select, text, update
from sqlalchemy.orm import Mapped, mapped_column

from webapp.core.accounts.access import Actor, Right
from webapp.core.chats import audience, events
from webapp.core.chats.channels import Channel, ChannelKind, ChannelRef
from webapp.core.chats.event_types import Event, Kind, StatusChange
from webapp.core.chats.filters import EVERYTHING, Filter
from webapp.core.files.scopes import Scope
from webapp.infra import clock
from webapp.infra.db import store
from webapp.infra.db.columns import Base, InProject, JsonObject
from webapp.infra.db.query import Query
from webapp.infra.errors import Forbidden, NotFound
from webapp.infra.redis import job_queue
from webapp.infra.signals import IsolatedSignal
from webapp.infra.text.i18n import _


class Status(StrEnum):
    PENDING = "pending"
    RUNNING = "running"
    PLANNING = "planning"  # waits for a person, and holds neither a worker nor its channel
    COMPLETED = "completed"
    FAILED = "failed"
    CANCELLED = "cancelled"


class Source(StrEnum):
    """The way in by which a task came."""

    PAGE = "page"
    API = "api"
    INVOKE = "invoke"
    SESSION = "session"
    SCHEDULE = "schedule"
    BUILD = "build"


ACTIVE = (Status.PENDING, Status.RUNNING, Status.PLANNING)
FINAL = (Status.COMPLETED, Status.FAILED, Status.CANCELLED)
ERASED: dict[str, Any] = {"content": "", "result_summary": "", "extra": {}}
_UNINDEXED = text("indexed_at IS NULL")


def _partial(*columns: str, unique: bool = False, having: str | None = None) -> Index:
    """Of the rows that have a value in the column `having`, which is the last one by default."""
    present = text(f"{having or columns[-1]} IS NOT NULL")
    return Index(None, *columns, unique=unique, sqlite_where=present, postgresql_where=present)


class Task(Base):
    __tablename__ = "tasks"
    __table_args__ = (
        Index(None, "project_id", "created_at", unique=True),  # so that a time can serve as a paging cursor
        Index(None, "project_id", "status", "created_at"),
        Index(None, "project_id", "workspace_id", "created_at"),
        Index(None, "project_id", "key_id", "created_at"),
        Index(None, "channel_id", "last_event_id", "queued_at"),
        # For filters. They are partial, or SQLite would also pick them where they cost a scan.
        _partial("project_id", "assignee_id", "created_at", having="assignee_id"),
        _partial("project_id", "user_id", "created_at", having="user_id"),
        _partial("project_id", "queued_at"),
        _partial("key_id", "idempotency_key", unique=True),
        _partial("retry_of", unique=True),
        _partial("replaced_by"),
        Index(None, "indexed_at", "project_id", "created_at", sqlite_where=_UNINDEXED, postgresql_where=_UNINDEXED),
    )

    id: Mapped[str] = mapped_column(primary_key=True)
    project_id: Mapped[InProject]
    channel_id: Mapped[str]
    channel_kind: Mapped[str]
    channel_key: Mapped[str]
    workspace_id: Mapped[str | None]
    scope: Mapped[str]
    source: Mapped[str]
    key_id: Mapped[str | None]
    user_id: Mapped[int | None]
    idempotency_key: Mapped[str | None]
    retry_of: Mapped[str | None]  # the task whose request this one repeats
    replaced_by: Mapped[str | None]  # its newest version, once it has been edited or regenerated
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


class TaskRow(NamedTuple):
    """A row of `Task` as a `Query` returns it. Runs read too many tasks to build an ORM object for each."""

    id: str
    project_id: str
    channel_id: str
    channel_kind: str
    channel_key: str
    workspace_id: str | None
    scope: str
    source: str
    key_id: str | None
    user_id: int | None
    idempotency_key: str | None
    retry_of: str | None
    replaced_by: str | None
    agent_id: str | None
    assignee_id: str | None
    mode: str | None
    plan_mode: bool
    attended: bool
    status: str
    queued_at: int | None
    crashes: int
    plan_id: str | None
    first_event_id: int
    last_event_id: int | None
    created_at: int
    updated_at: int
    started_at: int | None
    completed_at: int | None
    indexed_at: int | None
    extra: JsonObject
    content: str
    result_summary: str | None

    @property
    def channel(self) -> ChannelRef:
        kind, scope = ChannelKind(self.channel_kind), Scope(self.project_id, self.scope)
        return ChannelRef(self.channel_id, kind, self.channel_key, scope, self.workspace_id, self.agent_id)


class ActiveTask(NamedTuple):
    id: str
    status: str
    mode: str | None
    plan_mode: bool
    plan_id: str | None
    started_at: int | None


class EndedTask(NamedTuple):
    id: str
    status: str
    result_summary: str
    last_event_id: int


ended = IsolatedSignal[[TaskRow, str]]()  # with the summary, which unlike the stored one can be translated


def new_id() -> str:
    """A version 7 UUID: ids that rise with time keep the indexes' newest pages together."""
    raw = bytearray((clock.now() // 1000).to_bytes(6) + os.urandom(10))
    raw[6], raw[8] = raw[6] & 0x0F | 0x70, raw[8] & 0x3F | 0x80
    return str(uuid.UUID(bytes=bytes(raw)))


COLUMNS = [Task.__table__.c[name] for name in TaskRow._fields]
BY_ID = Task.id == bindparam("task_id")
ACTIVE_IN_CHANNEL = (Task.channel_id == bindparam("channel"), Task.last_event_id.is_(None))
_GET = Query(lambda: select(*COLUMNS).where(BY_ID), TaskRow)
_ACTIVE = Query(
    lambda: (
        select(Task.id, Task.status, Task.mode, Task.plan_mode, Task.plan_id, Task.started_at)
        .where(*ACTIVE_IN_CHANNEL)
        .order_by(Task.first_event_id)
    ),
    ActiveTask,
)
_FLOOR = select(Channel.floor).where(Channel.id == bindparam("channel")).scalar_subquery()
_ENDED = Query(
    lambda: (
        select(Task.id, Task.status, Task.result_summary, Task.last_event_id)
        .where(Task.channel_id == bindparam("channel"), Task.last_event_id > _FLOOR)
        .where(Task.last_event_id.between(bindparam("since"), bindparam("through")))
        .order_by(Task.last_event_id.desc())
        .limit(20)
    ),
    EndedTask,
)
_TRANSITION = Query(
    lambda: (
        update(Task)
        .where(BY_ID)
        .values(
            {name: bindparam(name) for name in ("status", "queued_at", "updated_at")}
            | {name: bindparam(name) for name in ("last_event_id", "completed_at", "result_summary")}
            | {"plan_id": func.coalesce(bindparam("plan", type_=Task.plan_id.type), Task.plan_id)}
        )
        .returning(*COLUMNS)
    ),
    TaskRow,
)
_RELEASE = Query(
    lambda: (
        update(Channel)
        .where(Channel.id == bindparam("channel"), Channel.task_id == bindparam("holder"))
        .values(task_id=None, claim=None, lease_until=None)
    )
)


def select_next() -> Any:
    return select(Task.id).where(*ACTIVE_IN_CHANNEL, Task.queued_at.is_not(None)).order_by(Task.queued_at).limit(1)


_NEXT = Query(select_next)


def find(task_id: str) -> TaskRow | None:
    """Checks no rights: it is for the engine, which takes the id from a row. Callers from outside use `get`."""
    return _GET.first(task_id=task_id)


def reload(task_id: str) -> TaskRow:
    """As `find`, for a task that existed a moment ago."""
    if task := find(task_id):
        return task
    raise _not_found()


def get(actor: Actor, task_id: str, right: Right = Right.READ) -> TaskRow:
    """People reach the tasks of the chats that they see, and a key only those that it sent."""
    actor.require(right)
    task = find(task_id.lower())
    if not task or not audience.may_see(actor, task.channel.scope, task.channel_kind):
        raise _not_found()
    if actor.key_id and task.key_id != actor.key_id:
        raise Forbidden(_("This task does not belong to this key."))
    return _as_seen_by(actor, [task])[0]


def get_to_steer(actor: Actor, task_id: str) -> TaskRow:
    """For stopping or retrying."""
    task = get(actor, task_id, Right.CHAT)
    if not may_steer(actor, task.user_id):
        raise Forbidden(_("Your role lets you act only on what you sent yourself."))
    return task


def may_steer(actor: Actor, sender_id: int | None) -> bool:
    return actor.can(Right.WRITE) or (actor.can(Right.CHAT) and sender_id == actor.user_id)


def visible_to(actor: Actor) -> ColumnElement[bool]:
    return audience.condition(actor, Task.channel_kind, Task.user_id)


def _as_seen_by(actor: Actor, found: list[TaskRow]) -> list[TaskRow]:
    """A task of a deleted chat keeps its text only for the key that sent it. People get it without."""
    if actor.key_id or not found:
        return found
    deleted = select(Channel.id, Channel.floor).where(Channel.id.in_({task.channel_id for task in found}))
    floors = dict(store.rows(deleted))
    return [
        task._replace(**ERASED) if task.first_event_id <= floors.get(task.channel_id, 0) else task for task in found
    ]


def _not_found() -> NotFound:
    return NotFound(_("There is no such task."))


def list_page(
    actor: Actor,
    *,
    workspace_id: str | None = None,
    status: str | None = None,
    only: Filter = EVERYTHING,
    before: int | None = None,
    offset: int = 0,
    limit: int = 20,
) -> tuple[list[TaskRow], bool]:
    """A page of the tasks that the actor reaches, newest first, and whether older ones remain."""
    actor.require(Right.READ)
    optional = {"key_id": actor.key_id, "workspace_id": workspace_id, "status": status}
    filters = {name: value for name, value in optional.items() if value}
    statement = select(*COLUMNS).filter_by(project_id=actor.project_id, **filters).where(visible_to(actor))
    narrowed = (*only.by_agent(actor.project_id, Task.assignee_id), *only.by_sender(Task.user_id))
    statement = statement.where(*narrowed, *only.by_time(Task.created_at))
    if before is not None:
        statement = statement.where(Task.created_at < before)
    found = fetch(statement.order_by(Task.created_at.desc()).offset(offset).limit(limit + 1))
    return _as_seen_by(actor, found[:limit]), len(found) > limit


def fetch(statement: Executable) -> list[TaskRow]:
    """Runs a statement that selects `COLUMNS`."""
    return list(map(TaskRow._make, store.rows(statement)))


def retries_of(task_ids: Sequence[str]) -> dict[str, str]:
    """For each of these tasks that was tried again, the id of the task that did so."""
    return dict(store.rows(select(Task.retry_of, Task.id).where(Task.retry_of.in_(task_ids)))) if task_ids else {}


def active_in(channel_id: str) -> list[ActiveTask]:
    return _ACTIVE.all(channel=channel_id)


def ended_between(channel_id: str, since: int, through: int) -> list[EndedTask]:
    """The last 20, in the order in which they ended."""
    return _ENDED.all(channel=channel_id, since=since, through=through)[::-1]


def busy_agents(project_id: str) -> set[str]:
    queued = select(Task.assignee_id).where(Task.project_id == project_id, Task.queued_at.is_not(None))
    return set(filter(None, store.scalars(queued.distinct())))


def enqueue_next(project_id: str, channel_id: str) -> None:
    """Ask for a worker, if a task is queued in this channel."""
    if head := _NEXT.first(channel=channel_id):
        enqueue(project_id, channel_id, head.id)


def enqueue(project_id: str, channel_id: str, task_id: str) -> None:
    job_queue.enqueue("task", project_id=project_id, channel_id=channel_id, task_id=task_id)


def transition(
    task: TaskRow,
    status: Status,
    summary: str = "",
    *,
    drafts: Sequence[Event] = (),
    claim: str | None = None,
    plan_id: str | None = None,
) -> TaskRow:
    """Log `drafts` and a new status together. `running` queues the task again, and any other status dequeues it.

    A worker passes its claim. Anyone else holds the channel's lock, and has checked the status under it.
    """
    final = status in FINAL
    with store.transaction():
        change = events.draft(task.id, Kind.STATUS, summary, StatusChange(status=status.value))
        at = events.append(task.channel_id, [*drafts, change], claim)[-1].id
        moved = _TRANSITION.one(
            task_id=task.id,
            status=status.value,
            queued_at=at if status == Status.RUNNING else None,
            updated_at=at,
            last_event_id=at if final else None,
            completed_at=at if final else None,
            result_summary=str(summary) if final else None,
            plan=plan_id,
        )
        _RELEASE.run(channel=task.channel_id, holder=task.id)
        enqueue_next(task.project_id, task.channel_id)
        if final:
            ended.send(moved, summary)
    return moved
