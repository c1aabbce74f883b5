"""A channel's past as a run needs it: the summary of its oldest turns, and the tasks that ended since."""

import itertools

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
