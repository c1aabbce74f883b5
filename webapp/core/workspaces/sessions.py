"""Sessions: conversations with one agent outside any workspace.

A session's id is its channel's key, which holds names. When another agent or schedule takes those names, the older
session gives way: its id gets a suffix, and its history stays its own.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import Index, Select, bindparam, func, literal, select, update
from sqlalchemy.orm import Mapped, mapped_column

from webapp.core.accounts.access import Actor, Right
from webapp.core.agents import roster
from webapp.core.agents.tables import Agent
from webapp.core.chats import audience, channels, events, long_polling, tasks
from webapp.core.chats.channels import ChannelKind, ChannelRef
from webapp.core.chats.event_types import Event, Kind
from webapp.core.chats.filters import Filter
from webapp.core.chats.tasks import Source, Task, TaskRow
from webapp.core.files.scopes import DEFAULT_USER
from webapp.core.workspaces import intake
from webapp.infra import clock
from webapp.infra.db import store
from webapp.infra.db.columns import Base, InProject, Now
from webapp.infra.db.query import Query
from webapp.infra.errors import Invalid, NotFound, Unavailable, Upstream
from webapp.infra.text.i18n import _

MAX_USER = 200
LATEST = 100
# What the management API calls each kind of channel that has a session.
_API_NAMES = {ChannelKind.SESSION: "web", ChannelKind.CONSOLE: "admin", ChannelKind.SCHEDULE: "schedule"}
_KINDS = {name: kind for kind, name in _API_NAMES.items()}
_CONSOLE_USER = "console"
_MESSAGE_KINDS = (Kind.QUESTION, Kind.LLM_RESPONSE, Kind.TOOL_RESPONSE, Kind.ANSWER)


class Session(Base):
    __tablename__ = "agent_sessions"
    __table_args__ = (
        Index(None, "project_id", "is_archived", "active_at"),
        Index(None, "project_id", "agent_name"),
    )

    project_id: Mapped[InProject] = mapped_column(primary_key=True)
    id: Mapped[str] = mapped_column(primary_key=True)
    channel_id: Mapped[str]
    agent_id: Mapped[str]
    agent_name: Mapped[str]
    channel: Mapped[str]  # its kind, under the API's name for it
    user: Mapped[str]
    is_archived: Mapped[bool]
    message_count: Mapped[int]
    created_at: Mapped[Now]
    schedule_key: Mapped[str | None]  # of a schedule's session
    active_at: Mapped[int]  # the end of its last turn, or before that, its creation

    @property
    def ref(self) -> ChannelRef:
        user = self.user if self.kind == ChannelKind.SESSION else DEFAULT_USER
        return channels.outside_workspaces(self.kind, self.id, self.project_id, self.agent_id, user, self.channel_id)

    @property
    def kind(self) -> ChannelKind:
        return _KINDS[self.channel]


_COLUMNS = [column.name for column in Session.__table__.columns]
_UPSERT = Query(
    lambda: (new := store.upsert(Session).values({name: bindparam(name) for name in _COLUMNS})).on_conflict_do_update(
        index_elements=["project_id", "id"],
        set_={"is_archived": False, "message_count": Session.message_count + new.excluded.message_count},
        where=Session.agent_id == new.excluded.agent_id,
    )
)
_COUNT = Query(
    lambda: (
        update(Session)
        .where(Session.project_id == bindparam("project"), Session.id == bindparam("session"))
        .where(Session.channel_id == bindparam("held"))
        .values(is_archived=False, message_count=Session.message_count + bindparam("added"), active_at=bindparam("now"))
    )
)


def open_for_user(actor: Actor, agent_name: str, user: str = DEFAULT_USER) -> str:
    """Creates an outside user's session, or makes it active again. Returns its id."""
    actor.require(Right.WRITE_AGENTS)
    validate_user(user)
    agent = roster.get_teammate_by_name(actor.project_id, agent_name)
    channel = channels.session(actor.project_id, agent.id, agent.name, user)
    _upsert(channel, agent.name, user)
    return channel.key


def validate_user(user: str) -> str:
    if len(user) > MAX_USER or not user.isprintable():
        raise Invalid(_("userId: use one line of at most %(limit)s characters.", limit=MAX_USER), field="userId")
    return user


def open_console(project_id: str, agent_name: str) -> Session:
    agent = roster.get_teammate_by_name(project_id, agent_name)
    channel = channels.console(project_id, agent.id, agent.name)
    if session := store.find(Session, (project_id, channel.key)):
        return session
    _upsert(channel, agent.name, _CONSOLE_USER)
    return get(project_id, channel.key)


def open_schedule(channel: ChannelRef, agent_name: str, schedule_key: str) -> None:
    """A step of firing a schedule, whose caller checks the rights."""
    _upsert(channel, agent_name, DEFAULT_USER, schedule_key=schedule_key)


def get(project_id: str, session_id: str) -> Session:
    if session := store.find(Session, (project_id, session_id)):
        return session
    raise NotFound(_("There is no such session."))


def select_all(project_id: str, *, archived: bool = False, agent_name: str | None = None) -> Select[Session]:
    """The most recently active first."""
    found = select(Session).filter_by(project_id=project_id, is_archived=archived)
    return (found.filter_by(agent_name=agent_name) if agent_name else found).order_by(Session.active_at.desc())


def select_matching(actor: Actor, only: Filter, *, archived: bool) -> Select[Session]:
    """A session's people are those who wrote in it, and its time is when it was last active."""
    require_reader(actor)
    found = select_all(actor.project_id, archived=archived, agent_name=only.agent_name)
    if senders := only.by_sender(Task.user_id):
        written_in = select(Task.channel_id).where(Task.project_id == actor.project_id, *senders)
        found = found.where(Session.channel_id.in_(written_in))
    return found.where(*only.by_time(Session.active_at))


def require_reader(actor: Actor) -> None:
    """Sessions hold the ids and the words of outside users."""
    if not audience.sees_outsiders(actor):
        actor.require(Right.WRITE_AGENTS)


def users_of(project_id: str, agent_names: Iterable[str]) -> Sequence[Any]:
    """Pairs of an agent's name and an outside user."""
    pairs = select(Session.agent_name, Session.user).filter_by(
        project_id=project_id, channel=_API_NAMES[ChannelKind.SESSION]
    )
    return store.rows(pairs.where(Session.agent_name.in_(agent_names)))


def set_archived(actor: Actor, session_id: str, archived: bool) -> None:
    actor.require(Right.WRITE_AGENTS)
    session = get(actor.project_id, session_id)
    store.execute(update(Session).filter_by(project_id=actor.project_id, id=session.id).values(is_archived=archived))


def console_of(agent: Agent) -> ChannelRef:
    """Its page opens no session until there is a message."""
    new = channels.console(agent.project_id, agent.id, agent.name)
    session = store.find(Session, (agent.project_id, new.key))
    return session.ref if session else new


def hand_over_name(agent: Agent) -> None:
    """The ids that hold this name go to the agent that has it now, which may be one that was restored."""
    if agent.archived_at is None:
        namesakes = (Session.project_id == agent.project_id, Session.agent_name == agent.name)
        own = (Session.agent_id == agent.id) & Session.schedule_key.is_(None)
        _hand_over(namesakes, losers=Session.agent_id != agent.id, heirs=own)


def hand_over_key(channel: ChannelRef, agent_name: str, schedule_key: str) -> None:
    """Likewise for a schedule's id, which a deleted schedule may have had."""
    names = (Session.agent_name == agent_name, Session.schedule_key == schedule_key)
    own = Session.channel_id == channel.id
    _hand_over((Session.project_id == channel.project_id, *names), losers=~own, heirs=own)


def _hand_over(among: tuple[Any, ...], *, losers: Any, heirs: Any) -> None:
    suffix = literal("~") + func.substr(Session.channel_id, 1, 8)
    has_suffix, without = Session.id.endswith(suffix), func.replace(Session.id, suffix, "")
    store.execute(update(Session).where(*among, losers, ~has_suffix).values(id=Session.id + suffix))
    store.execute(update(Session).where(*among, heirs, has_suffix).values(id=without))


def send(actor: Actor, session: Session, content: str) -> str:
    """Waits for the agent's answer."""
    if not roster.is_active(session.project_id, session.agent_id):
        raise Unavailable(_("This session's agent, “%(name)s”, has been archived.", name=session.agent_name))
    return _answer(actor, session.ref, content, Source.SESSION)


def invoke(actor: Actor, agent_name: str, content: str) -> str:
    """One turn in a channel of its own, so that it has no history."""
    agent = roster.get_teammate_by_name(actor.project_id, agent_name)
    return _answer(actor, channels.invocation(actor.project_id, agent.id), content, Source.INVOKE)


def messages(session: Session) -> list[Event]:
    """The newest questions, requests for tools, results and answers, oldest first."""
    found: list[Event] = []
    before, more = None, True
    while more and len(found) < LATEST:
        page, more = events.page(session.channel_id, before=before, limit=2 * LATEST, kinds=_MESSAGE_KINDS)
        found, before = _messages_among(page) + found, page[0].id if page else None
    return found[-LATEST:]


def count_turn(task: TaskRow, _summary: str) -> None:
    """Adds an ended task's messages to its session, which becomes active again."""
    if task.channel_kind not in _API_NAMES:
        return
    added = len(_messages_among(events.all_of_task(task.id)))
    counted = _COUNT.run(
        project=task.project_id, session=task.channel_key, held=task.channel_id, added=added, now=clock.now()
    )
    if not counted and task.channel_kind == ChannelKind.CONSOLE and task.agent_id:  # its page opens no session
        _upsert(task.channel, roster.get(task.project_id, task.agent_id).name, _CONSOLE_USER, message_count=added)


def _answer(actor: Actor, channel: ChannelRef, content: str, source: Source) -> str:
    task = long_polling.wait_for_task(intake.accept(actor, channel, content, source=source, attended=False))
    summary = task.result_summary or ""
    if task.status != tasks.Status.COMPLETED:
        raise Upstream(newest.wording if (newest := events.newest_of_task(task.id)) else summary)
    return summary


def _messages_among(logged: Iterable[Event]) -> list[Event]:
    return [event for event in logged if "thread" not in event.data and _is_message(event)]


def _is_message(event: Event) -> bool:
    """A model's reply without tool calls is left out, since the answer event repeats it."""
    if Kind.LLM_RESPONSE.matches(event):
        return bool(event.data["calls"]) and "purpose" not in event.data
    return event.kind in _MESSAGE_KINDS


def _upsert(
    channel: ChannelRef, agent_name: str, user: str, *, schedule_key: str | None = None, message_count: int = 0
) -> None:
    now = clock.now()
    _UPSERT.run(
        project_id=channel.project_id,
        id=channel.key,
        channel_id=channel.id,
        agent_id=channel.agent_id,
        agent_name=agent_name,
        channel=_API_NAMES[channel.kind],
        user=user,
        schedule_key=schedule_key,
        is_archived=False,
        message_count=message_count,
        created_at=now,
        active_at=now,
    )
