"""Channels: one conversation each. A channel's row orders its events and says which task holds it."""

import hashlib
from enum import StrEnum
from typing import Any, NamedTuple

from sqlalchemy import Index, bindparam, select, text, update
from sqlalchemy.orm import Mapped, mapped_column

from webapp.core.files.scopes import DEFAULT_USER, Scope
from webapp.infra.db import store
from webapp.infra.db.columns import Base, InProject, Json, new_id
from webapp.infra.db.query import Query
from webapp.infra.errors import NotFound
from webapp.infra.text.i18n import _

_LEASED = text("lease_until IS NOT NULL")
UNERASED = text("erased_to < floor")


class ChannelKind(StrEnum):
    GROUP = "group"  # a workspace's chat with all agents
    AGENT = "agent"  # a workspace's chat with one agent
    PERSONAL = "personal"  # one person's chat, with one agent or with all
    SESSION = "session"  # an outside user's conversation with an agent
    CONSOLE = "console"  # the chat on an agent's own page
    SCHEDULE = "schedule"  # the runs of a schedule that names no workspace
    INVOKE = "invoke"  # a single run without history


class Channel(Base):
    __tablename__ = "channels"
    __table_args__ = (
        Index(None, "project_id", "workspace_id"),
        Index(None, "lease_until", sqlite_where=_LEASED, postgresql_where=_LEASED),
        Index(None, "erased_to", sqlite_where=UNERASED, postgresql_where=UNERASED),
    )

    id: Mapped[str] = mapped_column(primary_key=True)
    project_id: Mapped[InProject]
    kind: Mapped[str]
    key: Mapped[str]  # the name that the APIs show; code reads `kind` and never parses this
    workspace_id: Mapped[str | None]
    last_event_id: Mapped[int] = mapped_column(server_default="0")
    previous_event_id: Mapped[int] = mapped_column(server_default="0")  # the last one before the newest commit
    floor: Mapped[int] = mapped_column(server_default="0")  # events up to here were deleted with the chat
    erased_to: Mapped[int] = mapped_column(server_default="0")  # how far their erasure has come
    message_count: Mapped[int] = mapped_column(server_default="0")  # questions and answers above the floor
    # For each agent, the event that summarizes the turns which it no longer sees word for word.
    summaries: Mapped[dict[str, int] | None] = mapped_column(Json)
    task_id: Mapped[str | None]  # the task that a worker runs here now
    claim: Mapped[str | None]
    lease_until: Mapped[int | None]


class ChannelRef(NamedTuple):
    """Identifies a channel, which has no row until its first task."""

    id: str
    kind: ChannelKind
    key: str
    scope: Scope
    workspace_id: str | None
    agent_id: str | None  # None in a chat with all agents

    @property
    def project_id(self) -> str:
        return self.scope.project_id


def id_of(project_id: str, name: str) -> str:
    """Derived, so that a stream can follow a channel that does not exist yet."""
    return hashlib.blake2b(f"{project_id}/{name}".encode(), digest_size=16).hexdigest()


def group(project_id: str, workspace_id: str) -> ChannelRef:
    key, scope = f"workspace:{workspace_id}", Scope.workspace(project_id, workspace_id)
    return ChannelRef(id_of(project_id, key), ChannelKind.GROUP, key, scope, workspace_id, None)


def with_agent(project_id: str, workspace_id: str, agent_id: str) -> ChannelRef:
    key, scope = f"agent:{agent_id}:ws:{workspace_id}", Scope.workspace(project_id, workspace_id)
    return ChannelRef(id_of(project_id, key), ChannelKind.AGENT, key, scope, workspace_id, agent_id)


def personal(project_id: str, user_id: int, chat_id: str, agent_id: str | None, *, is_trial: bool) -> ChannelRef:
    scope = Scope.personal_chat(project_id, user_id, chat_id, is_trial=is_trial)
    return ChannelRef(chat_id, ChannelKind.PERSONAL, f"personal:{chat_id}", scope, None, agent_id)


def session(project_id: str, agent_id: str, agent_name: str, user: str) -> ChannelRef:
    return outside_workspaces(ChannelKind.SESSION, f"web:{user}:{agent_name}", project_id, agent_id, user)


def console(project_id: str, agent_id: str, agent_name: str) -> ChannelRef:
    return outside_workspaces(ChannelKind.CONSOLE, f"admin:console:{agent_name}", project_id, agent_id)


def invocation(project_id: str, agent_id: str) -> ChannelRef:
    """A new channel on each call."""
    return outside_workspaces(ChannelKind.INVOKE, f"invoke:{new_id()}", project_id, agent_id)


def outside_workspaces(
    kind: ChannelKind, key: str, project_id: str, agent_id: str, user: str = DEFAULT_USER, channel_id: str | None = None
) -> ChannelRef:
    """Such a channel uses its agent's memory and files, or those that the agent keeps for `user`.

    A key holds the agent's name, which a later agent may take. So a new channel's id depends on the agent's id too.
    """
    channel_id = channel_id or id_of(project_id, f"{agent_id}/{key}")
    return ChannelRef(channel_id, kind, key, Scope.agent(project_id, agent_id, user), None, agent_id)


_THIS = Channel.id == bindparam("channel_id")
_INSERT = Query(
    lambda: (
        store.upsert(Channel)
        .values({name: bindparam(name) for name in ("id", "project_id", "kind", "key", "workspace_id")})
        .on_conflict_do_nothing()
    )
)
_GET = Query(lambda: select(Channel.__table__).where(_THIS))
_LOCK = Query(lambda: update(Channel).where(_THIS).values(floor=Channel.floor))


def ensure(channel: ChannelRef) -> None:
    names = {"id": channel.id, "kind": channel.kind.value, "key": channel.key}
    _INSERT.run(**names, project_id=channel.project_id, workspace_id=channel.workspace_id)


def find(channel_id: str) -> Any:
    """The channel's row, or None before its first task."""
    return _GET.first(channel_id=channel_id)


def get(channel_id: str) -> Any:
    """For a channel that has a task, and so a row."""
    if channel := find(channel_id):
        return channel
    raise NotFound(_("This chat has been deleted."))


def last_event_id(channel_id: str) -> int:
    channel = find(channel_id)
    return channel.last_event_id if channel else 0


def floor_of(channel_id: str) -> int:
    channel = find(channel_id)
    return channel.floor if channel else 0


def lock(channel_id: str) -> None:
    """Whatever changes a task or a plan takes this lock first, or appends an event, which takes it too."""
    _LOCK.run(channel_id=channel_id)
