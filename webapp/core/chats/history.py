"""A channel's past as a run needs it: the summary of its oldest turns, and the tasks that ended since."""

import itertools
from collections.abc import Sequence
from typing import Any

from sqlalchemy import bindparam, select, update

from webapp.core.chats import channels, events
from webapp.core.chats.channels import Channel
from webapp.core.chats.event_types import MESSAGES, Event, Kind
from webapp.core.chats.events import COLUMNS, EventRow
from webapp.core.chats.tasks import Task
from webapp.infra.db import store
from webapp.infra.db.query import Query

MOST_TASKS = 500
_SHOWN_TO_MODEL = (*MESSAGES, Kind.LLM_RESPONSE, Kind.TOOL_RESPONSE, Kind.PLAN, Kind.HAND_BACK, Kind.REMINDER)
_ENDED = (
    select(Task.id, Task.last_event_id)
    .where(Task.channel_id == bindparam("channel_id"), Task.last_event_id > bindparam("after"))
    .where(Task.replaced_by.is_(None))
    .order_by(Task.last_event_id.desc())
    .limit(MOST_TASKS)
    .subquery()
)
_EXCHANGES = Query(
    lambda: (
        select(*COLUMNS)
        .join_from(_ENDED, EventRow, EventRow.task_id == _ENDED.c.id)
        .where(events.kind_in(_SHOWN_TO_MODEL) | (EventRow.id == _ENDED.c.last_event_id))
        .order_by(_ENDED.c.last_event_id, EventRow.id)
    ),
    Event,
)


def of_channel(channel_id: str, agent_id: str) -> tuple[Event | None, list[list[Event]]]:
    """Each exchange is one task's events, its final status last, without what teammates did inside it."""
    channel = channels.get(channel_id)
    summary_id = (channel.summaries or {}).get(agent_id)
    found = events.since(channel_id, summary_id - 1, 1) if summary_id else []
    summary = Kind.SUMMARY.filter(event for event in found if event.id == summary_id)  # retention may have deleted it
    after = summary[0].data["through"] if summary else channel.floor
    top_level = (event for event in _EXCHANGES.all(channel_id=channel_id, after=after) if "thread" not in event.data)
    exchanges = [list(exchange) for _task_id, exchange in itertools.groupby(top_level, lambda event: event.task_id)]
    return summary[0] if summary else None, exchanges


def set_summary(channel_id: str, agent_id: str, event_id: int) -> None:
    """Each agent has its own, since agents differ in how much history they keep. The caller holds the channel."""
    summaries = (channels.get(channel_id).summaries or {}) | {agent_id: event_id}
    store.execute(update(Channel).where(Channel.id == channel_id).values(summaries=summaries))


def drop_summaries_after(channel_id: str, event_id: int) -> None:
    """For a turn that leaves the history: a summary that was written after it may retell it."""
    kept = {agent_id: at for agent_id, at in (channels.get(channel_id).summaries or {}).items() if at < event_id}
    store.execute(update(Channel).where(Channel.id == channel_id).values(summaries=kept))


def side_effects(logged: Sequence[Event]) -> list[str]:
    """The tools whose calls changed something, or may have: a call that failed or was cut off counts too."""
    results = Kind.TOOL_RESPONSE.filter(logged)
    harmless = {(each.task_id, each.data["ref"]) for each in results if each.data.get("read_only")}
    calls = (call for call in Kind.TOOL_CALL.filter(logged) if not call.data.get("control"))
    return list(dict.fromkeys(call.data["name"] for call in calls if (call.task_id, call.data["ref"]) not in harmless))


def select_current(kinds: Sequence[str]) -> Any:
    """The events of these kinds, without those of turns that a newer version has replaced."""
    replaced = select(Task.id).where(Task.id == EventRow.task_id, Task.replaced_by.is_not(None)).exists()
    return events.select_visible().where(events.kind_in(kinds), ~replaced)


_LATEST_MESSAGES = Query(
    lambda: (
        select_current(MESSAGES)
        .where(EventRow.id < bindparam("before"))
        .order_by(EventRow.id.desc())
        .limit(bindparam("limit"))
    ),
    Event,
)


def latest_messages(channel_id: str, before: int, limit: int) -> list[Event]:
    """Oldest first."""
    return _LATEST_MESSAGES.all(channel_id=channel_id, before=before, limit=limit)[::-1]


def search_messages(channel_id: str, keyword: str, limit: int) -> list[Event]:
    """The oldest messages that hold a keyword."""
    found = select_current(MESSAGES).where(EventRow.text.icontains(keyword, autoescape=True))
    return [Event(*row) for row in store.rows(found.order_by(EventRow.id).limit(limit).params(channel_id=channel_id))]
