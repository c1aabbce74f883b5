"""Sessions: conversations with one agent outside any workspace. A session's id is its channel's key."""

from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import Index, Select, bindparam, case, select, update
from sqlalchemy.orm import Mapped, mapped_column

from webapp.core.accounts.access import Actor, Right
from webapp.core.agents import roster
from webapp.core.chats import channels, events, tasks
from webapp.core.chats.channels import ChannelRef
from webapp.core.chats.events import Event, Kind
from webapp.core.files.scopes import DEFAULT_USER
from webapp.core.workspaces import intake
from webapp.infra import clock
from webapp.infra.db import store
from webapp.infra.db.columns import Base, InProject, Now, new_id
from webapp.infra.db.query import Query
from webapp.infra.errors import Invalid, NotFound, Unavailable, Upstream
from webapp.infra.text.i18n import _

WEB, CONSOLE, SCHEDULE = "web", "admin", "schedule"
MAX_USER = 200
LATEST = 100

_SPOKEN = (Kind.QUESTION, Kind.LLM_RESPONSE, Kind.TOOL_RESPONSE, Kind.ANSWER)


class Session(Base):
    __tablename__ = "agent_sessions"
    __table_args__ = (
        Index(None, "project_id", "is_archived", "active_at"),
        Index(None, "project_id", "agent_name"),
    )

    project_id: Mapped[InProject] = mapped_column(primary_key=True)
    id: Mapped[str] = mapped_column(primary_key=True)
    agent_name: Mapped[str]
    channel: Mapped[str]
    user: Mapped[str]
    is_archived: Mapped[bool]
    message_count: Mapped[int]
    created_at: Mapped[Now]
    active_at: Mapped[int]  # the end of its last turn, or before that, its creation

    @property
    def channel_id(self) -> str:
        return channels.id_of(self.project_id, self.id)


_COLUMNS = [column.name for column in Session.__table__.columns]
_TOUCH = Query(
    lambda: (new := store.upsert(Session).values({name: bindparam(name) for name in _COLUMNS})).on_conflict_do_update(
        index_elements=["project_id", "id"],
        set_={
            "is_archived": new.excluded.is_archived,
            "message_count": Session.message_count + new.excluded.message_count,
            "active_at": case((new.excluded.message_count > 0, new.excluded.active_at), else_=Session.active_at),
        },
    )
)


def console(project_id: str, agent: Any) -> ChannelRef:
    return channels.outside(project_id, f"{CONSOLE}:console:{agent.name}", agent.id)


def open_for_user(actor: Actor, agent_name: str, user: str = DEFAULT_USER) -> str:
    """Creates an outside user's session, or makes it active again. Returns its id."""
    actor.require(Right.WRITE_AGENTS)
    return _opened(
        actor.project_id,
        f"{WEB}:{validate_user(user)}:{roster.get_teammate_by_name(actor.project_id, agent_name).name}",
    )


def validate_user(user: str) -> str:
    if len(user) > MAX_USER or not user.isprintable():
        raise Invalid(_("userId: use one line of at most %(limit)s characters.", limit=MAX_USER), field="userId")
    return user


def open_console(project_id: str, agent_name: str) -> Session:
    session_id = console(project_id, roster.get_teammate_by_name(project_id, agent_name)).key
    return store.get(Session, (project_id, session_id)) or get(project_id, _opened(project_id, session_id))


def get(project_id: str, session_id: str) -> Session:
    if session := store.get(Session, (project_id, session_id)):
        return session
    raise NotFound(_("There is no such session."))


def select_all(project_id: str, *, archived: bool = False, agent_name: str | None = None) -> Select[Session]:
    """The most recently active first."""
    found = select(Session).filter_by(project_id=project_id, is_archived=archived)
    return (found.filter_by(agent_name=agent_name) if agent_name else found).order_by(Session.active_at.desc())


def users_of(project_id: str, agent_names: Iterable[str]) -> Sequence[Any]:
    """Pairs of an agent's name and an outside user."""
    pairs = select(Session.agent_name, Session.user).filter_by(project_id=project_id, channel=WEB)
    return store.rows(pairs.where(Session.agent_name.in_(agent_names)))


def set_archived(actor: Actor, session_id: str, archived: bool) -> None:
    actor.require(Right.WRITE_AGENTS)
    session = get(actor.project_id, session_id)
    store.execute(update(Session).filter_by(project_id=actor.project_id, id=session.id).values(is_archived=archived))


def channel_of(session: Session, agent_id: str) -> ChannelRef:
    user = session.user if session.channel == WEB else DEFAULT_USER
    return channels.outside(session.project_id, session.id, agent_id, user)


def send(actor: Actor, session: Session, content: str) -> str:
    """Waits for the agent's answer."""
    if not (agent := roster.find_by_name(session.project_id, session.agent_name)):
        raise Unavailable(_("This session's agent, “%(name)s”, has been archived.", name=session.agent_name))
    return _answer(actor, channel_of(session, agent.id), content, "session")


def invoke(actor: Actor, agent_name: str, content: str) -> str:
    """One turn in a channel of its own, so that it has no history."""
    agent = roster.get_teammate_by_name(actor.project_id, agent_name)
    return _answer(actor, channels.outside(actor.project_id, f"invoke:{new_id()}", agent.id), content, "invoke")


def messages(session: Session) -> list[Event]:
    """The newest questions, requests for tools, results and answers, oldest first."""
    found: list[Event] = []
    before, more = None, True
    while more and len(found) < LATEST:
        page, more = events.page(session.channel_id, before=before, limit=2 * LATEST, kinds=_SPOKEN)
        found, before = _messages_among(page) + found, page[0].id if page else None
    return found[-LATEST:]


def _answer(actor: Actor, where: ChannelRef, content: str, source: str) -> str:
    actor.require(Right.WRITE_AGENTS)
    task = tasks.wait(intake.accept(actor, where, content, source=source, attended=False))
    if task.status != tasks.Status.COMPLETED:
        raise Upstream(newest.wording if (newest := events.newest_of_task(task.id)) else task.result_summary)
    return task.result_summary


def _messages_among(logged: Iterable[Event]) -> list[Event]:
    own = (event for event in logged if event.kind in _SPOKEN and not event.data.get("thread"))
    return [e for e in own if e.kind != Kind.LLM_RESPONSE or (e.data.get("calls") and not e.data.get("purpose"))]


def _opened(project_id: str, session_id: str, added: int = 0) -> str:
    channel, _colon, rest = session_id.partition(":")
    user, agent_name = (DEFAULT_USER, rest.partition(":")[0]) if channel == SCHEDULE else rest.rsplit(":", 1)
    named = {"project_id": project_id, "id": session_id, "agent_name": agent_name, "channel": channel, "user": user}
    now = clock.now()
    _TOUCH.run(**named, is_archived=False, message_count=added, created_at=now, active_at=now)
    return session_id


def count_turn(task: Any, _summary: str) -> None:
    if task.channel_key.partition(":")[0] in (WEB, CONSOLE, SCHEDULE):
        _opened(task.project_id, task.channel_key, len(_messages_among(events.all_of_task(task.id))))
