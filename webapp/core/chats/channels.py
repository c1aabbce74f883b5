"""Channels: one conversation each. A channel's row orders its events and says which task holds it."""

import hashlib
from typing import Any, NamedTuple

from sqlalchemy import Index, bindparam, select, text, update
from sqlalchemy.orm import Mapped, mapped_column

from webapp.core.files.scopes import DEFAULT_USER, Scope
from webapp.infra.db import store
from webapp.infra.db.columns import Base, InProject
from webapp.infra.db.query import Query

_LEASED = text("lease_until IS NOT NULL")


class Channel(Base):
    __tablename__ = "channels"
    __table_args__ = (
        Index(None, "project_id", "workspace_id"),
        Index(None, "lease_until", sqlite_where=_LEASED, postgresql_where=_LEASED),
    )

    id: Mapped[str] = mapped_column(primary_key=True)
    project_id: Mapped[InProject]
    key: Mapped[str]
    workspace_id: Mapped[str | None]
    last_event_id: Mapped[int] = mapped_column(server_default="0")
    previous_event_id: Mapped[int] = mapped_column(server_default="0")  # the last one before the newest commit
    floor: Mapped[int] = mapped_column(server_default="0")  # events up to here were deleted with the workspace
    erased_to: Mapped[int] = mapped_column(server_default="0")
    message_count: Mapped[int] = mapped_column(server_default="0")  # questions and answers above the floor
    summary_id: Mapped[int | None]  # the event that sums up the oldest turns
    task_id: Mapped[str | None]  # the task that a worker runs here now
    claim: Mapped[str | None]
    lease_until: Mapped[int | None]


class ChannelRef(NamedTuple):
    """Names a channel, which has no row until its first task."""

    id: str
    key: str
    scope: Scope
    workspace_id: str | None
    agent_id: str | None

    @property
    def project_id(self) -> str:
        return self.scope.project_id


def id_of(project_id: str, key: str) -> str:
    """Derived, so that a stream can follow a channel that does not exist yet."""
    return hashlib.blake2b(f"{project_id}/{key}".encode(), digest_size=16).hexdigest()


def group_key(workspace_id: str) -> str:
    return f"workspace:{workspace_id}"


def group(project_id: str, workspace_id: str) -> ChannelRef:
    key = group_key(workspace_id)
    return ChannelRef(id_of(project_id, key), key, Scope.workspace(project_id, workspace_id), workspace_id, None)


def private(project_id: str, workspace_id: str, agent_id: str) -> ChannelRef:
    key = f"agent:{agent_id}:ws:{workspace_id}"
    return ChannelRef(id_of(project_id, key), key, Scope.workspace(project_id, workspace_id), workspace_id, agent_id)


def outside(project_id: str, key: str, agent_id: str, user: str = DEFAULT_USER) -> ChannelRef:
    """A session, console or schedule. A key that is used once makes a run without history."""
    return ChannelRef(id_of(project_id, key), key, Scope.agent(project_id, agent_id, user), None, agent_id)


def of_task(task: Any) -> ChannelRef:
    scope = Scope(task.project_id, task.scope)
    return ChannelRef(task.channel_id, task.channel_key, scope, task.workspace_id, task.agent_id)


_THIS = Channel.id == bindparam("channel_id")
_OPEN = Query(
    lambda: (
        store.upsert(Channel)
        .values({name: bindparam(name) for name in ("id", "project_id", "key", "workspace_id")})
        .on_conflict_do_nothing()
    )
)
_GET = Query(lambda: select(Channel.__table__).where(_THIS))
_LOCK = Query(lambda: update(Channel).where(_THIS).values(floor=Channel.floor))


def ensure(channel: ChannelRef) -> None:
    _OPEN.run(id=channel.id, project_id=channel.project_id, key=channel.key, workspace_id=channel.workspace_id)


def find(channel_id: str) -> Any:
    """The channel's row, or None before its first task."""
    return _GET.first(channel_id=channel_id)


def last_event_id(channel_id: str) -> int:
    channel = find(channel_id)
    return channel.last_event_id if channel else 0


def lock(channel_id: str) -> None:
    """Whatever changes a task or a plan takes this lock first, or appends an event, which takes it too."""
    _LOCK.run(channel_id=channel_id)
