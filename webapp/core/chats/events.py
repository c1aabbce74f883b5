"""The append-only log of each channel: the only record of what happened.

An event's id is its time in microseconds, made to rise in commit order within its channel.
"""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ForeignKey, Index, bindparam, case, insert, select, update
from sqlalchemy.orm import Mapped, mapped_column

from webapp.core.agents.profile import Teammate
from webapp.core.chats import channels
from webapp.core.chats.channels import Channel
from webapp.core.chats.event_types import ALL_KINDS, MESSAGES, Data, Event, EventKind
from webapp.infra import clock
from webapp.infra.db import store
from webapp.infra.db.columns import Base, JsonObject, storable
from webapp.infra.db.query import Query
from webapp.infra.errors import NotFound
from webapp.infra.redis import bus
from webapp.infra.text import i18n
from webapp.infra.text.i18n import _

LATEST = 2**62


class EventRow(Base):
    __tablename__ = "events"
    __table_args__ = (Index(None, "task_id", "id"),)

    channel_id: Mapped[str] = mapped_column(ForeignKey("channels.id", ondelete="CASCADE"), primary_key=True)
    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    task_id: Mapped[str]
    kind: Mapped[str]
    text: Mapped[str]
    data: Mapped[JsonObject]
    agent_id: Mapped[str | None]
    author: Mapped[str | None]
    author_title: Mapped[str | None]


class ClaimLost(BaseException):
    """The task was stopped, or given to another worker. No `except Exception` may swallow this."""


def draft(task_id: str, kind: EventKind[Data], text: str, data: Data, agent: Teammate | None = None) -> Event[Data]:
    """An event that `append` has yet to give an id."""
    if isinstance(text, i18n.Message):
        data["wording"] = i18n.pack(text)
    author = (agent.id, agent.name, agent.profile.title or None) if agent else (None, None, None)
    return Event(0, task_id, str(kind), storable(str(text)), data, *author)


COLUMNS = [EventRow.__table__.c[name] for name in Event._fields]
_THIS_CHANNEL = Channel.id == bindparam("channel_id")
_NOW, _CLAIM = bindparam("now", type_=Channel.floor.type), bindparam("held_by", type_=Channel.claim.type)
_RESERVE = Query(
    lambda: (
        update(Channel)
        .where(_THIS_CHANNEL, _CLAIM.is_(None) | (Channel.claim == _CLAIM))
        .values(
            previous_event_id=Channel.last_event_id,
            last_event_id=case((Channel.last_event_id > _NOW, Channel.last_event_id), else_=_NOW) + bindparam("count"),
            message_count=Channel.message_count + bindparam("messages"),
        )
        .returning(Channel.previous_event_id, Channel.last_event_id)
    )
)
_INSERT = Query(lambda: insert(EventRow).values({name: bindparam(name) for name in ("channel_id", *Event._fields)}))


def append(channel_id: str, drafts: Sequence[Event], claim: str | None = None) -> list[Event]:
    """Store events, and announce them after the commit. A worker's write holds only while its `claim` does."""
    messages = sum(event.kind in MESSAGES for event in drafts)
    with store.transaction():
        ids = _RESERVE.first(
            channel_id=channel_id, held_by=claim, now=clock.now(), count=len(drafts), messages=messages
        )
        if ids is None:
            raise ClaimLost if claim else NotFound(_("This chat has been deleted."))
        stored = [(id_, *event[1:]) for id_, event in enumerate(drafts, ids.last_event_id - len(drafts) + 1)]
        _INSERT.run_many([dict(zip(Event._fields, event, strict=True), channel_id=channel_id) for event in stored])
        bus.publish(topic(channel_id), {"after": ids.previous_event_id, "events": stored})
    return [Event(*event) for event in stored]


def topic(channel_id: str) -> str:
    return f"channel:{channel_id}"


def select_visible(after: Any = 0) -> Any:
    """The cursor and the floor are merged into one bound. Given both, SQLite may seek to the lower and scan from it."""
    floor = select(case((Channel.floor > after, Channel.floor), else_=after)).where(_THIS_CHANNEL).scalar_subquery()
    return select(*COLUMNS).where(EventRow.channel_id == bindparam("channel_id"), EventRow.id > floor)


_SINCE = Query(
    lambda: (
        select_visible(bindparam("after", type_=Channel.floor.type)).order_by(EventRow.id).limit(bindparam("limit"))
    ),
    Event,
)
_OF_TASK = Query(lambda: select(*COLUMNS).where(EventRow.task_id == bindparam("task_id")).order_by(EventRow.id), Event)
_NEWEST_OF_TASK = Query(
    lambda: (
        select(*COLUMNS)
        .where(EventRow.task_id == bindparam("task_id"), EventRow.id <= bindparam("through"))
        .order_by(EventRow.id.desc())
        .limit(1)
    ),
    Event,
)
_PAGES: dict[tuple[str, ...], Query[Event]] = {}


def kind_in(kinds: Sequence[str]) -> Any:
    """A filter on kinds that a `Query` can hold."""
    return EventRow.kind.in_([bindparam(f"kind_{kind}", str(kind)) for kind in kinds])


def since(channel_id: str, after: int, limit: int = 500) -> list[Event]:
    return _SINCE.all(channel_id=channel_id, after=after, limit=limit)


def page(
    channel_id: str, *, before: int | None = None, limit: int = 50, kinds: Sequence[str] = ALL_KINDS
) -> tuple[list[Event], bool]:
    """The newest events before a cursor, oldest first, and whether older ones remain."""
    kinds = tuple(kinds)
    if kinds not in _PAGES:
        wanted = select_visible().where(EventRow.id < bindparam("before"), kind_in(kinds))
        _PAGES[kinds] = Query(lambda: wanted.order_by(EventRow.id.desc()).limit(bindparam("limit")), Event)
    found = _PAGES[kinds].all(channel_id=channel_id, before=LATEST if before is None else before, limit=limit + 1)
    return found[:limit][::-1], len(found) > limit


def visible_of_task(channel_id: str, task_id: str) -> list[Event]:
    """Everything that a task logged, unless its workspace has been deleted since."""
    floor = channels.get(channel_id).floor
    return [event for event in all_of_task(task_id) if event.id > floor]


def all_of_task(task_id: str) -> list[Event]:
    return _OF_TASK.all(task_id=task_id)


def newest_of_task(task_id: str, through: int = LATEST) -> Event | None:
    return _NEWEST_OF_TASK.first(task_id=task_id, through=through)


def count_messages(channel_id: str) -> int:
    channel = channels.find(channel_id)
    return channel.message_count if channel else 0
