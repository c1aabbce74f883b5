"""A channel's log as people read it: one turn for each task, folded from the task's events."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, zip_longest
from typing import Any

from sqlalchemy import bindparam, case, func, select

from webapp.core.chats import deltas, events, history, tasks
from webapp.core.chats.channels import Channel
from webapp.core.chats.event_types import MESSAGES, Event, Kind, Question, StatusChange, resumed_after
from webapp.core.chats.events import EventRow
from webapp.core.chats.tasks import ACTIVE, Status, Task, TaskRow
from webapp.infra.db import store
from webapp.infra.db.query import Query
from webapp.infra.errors import NotFound
from webapp.infra.text.i18n import _

PAGE = 20
QUESTION_SHOWN = 4000  # characters; the rest is loaded on demand
_PLAIN_STEPS = (Kind.ROUTE, Kind.HAND_OFF, Kind.HAND_BACK, Kind.PROGRESS, Kind.ANSWER)


@dataclass
class Step:
    """`result` is a tool call's response, or the newest state of a plan."""

    event: Event
    result: Event | None = None
    is_remark: bool = False  # the model's text beside a reminder, which is not the answer

    @property
    def is_tool_work(self) -> bool:
        """A tool call, or a reply of the model that says nothing and only asks for some."""
        event = self.event
        is_silent = Kind.LLM_RESPONSE.matches(event) and bool(event.data["calls"]) and not event.text.strip()
        return is_silent or Kind.TOOL_CALL.matches(event)


@dataclass
class Turn:
    question: Event[Question]
    status: Event[StatusChange]
    steps: list[Step] = field(default_factory=list)
    speaker: Event | None = None  # an event of the agent that answers
    open_call: Event | None = None
    words: str = ""  # of the open call, so far
    files: dict[str, int] = field(default_factory=dict)  # each path, and the event that last changed it
    demo: bool = False
    retried_as: str | None = None  # the task that tried this one again
    is_replaced: bool = False  # by a newer version
    side_effects: list[str] = field(default_factory=list)  # the names of the tools, once it has ended

    @property
    def id(self) -> str:
        return self.question.task_id

    @property
    def sender_id(self) -> int | None:
        return self.question.data.get("user_id")

    @property
    def resumed_after(self) -> list[str]:
        return resumed_after(self.question)

    @property
    def question_is_cut(self) -> bool:
        return len(self.question.text) > QUESTION_SHOWN

    @property
    def state(self) -> str:
        return self.status.data["status"]

    @property
    def answer(self) -> Event | None:
        return next((step.event for step in self.steps if Kind.ANSWER.matches(step.event)), None)

    @property
    def step_groups(self) -> list[list[Step]]:
        """The steps in order. An agent's unbroken run of tool work is one group, and any other step is its own."""
        runs = groupby(self.steps, lambda step: step.event.data.get("thread") if step.is_tool_work else step.event.id)
        return [list(run) for _key, run in runs]

    @property
    def active(self) -> bool:
        return self.state in ACTIVE


_CURRENT = Query(
    lambda: (
        history.select_current([Kind.QUESTION])
        .with_only_columns(EventRow.task_id)
        .where(EventRow.id < bindparam("before"))
        .order_by(EventRow.id.desc())
        .limit(PAGE + 1)
    )
)
_EARLIER_VERSIONS = Query(
    lambda: (
        select(Task.id.label("task_id"))
        .where(Task.replaced_by == bindparam("task_id"), Task.channel_id == bindparam("channel_id"))
        .where(Task.first_event_id < bindparam("before"))
        .order_by(Task.first_event_id.desc())
        .limit(PAGE + 1)
    )
)


def page(channel_id: str, before: int, *, versions_of: str | None = None) -> tuple[list[Turn], bool]:
    """The newest turns that began before a cursor, oldest first, and whether older ones remain.

    With `versions_of`, they are the turns which that task has replaced.
    """
    query = _EARLIER_VERSIONS if versions_of else _CURRENT
    found = query.all(channel_id=channel_id, before=before, task_id=versions_of)
    return turns(channel_id, [row.task_id for row in found[:PAGE]], are_replaced=bool(versions_of)), len(found) > PAGE


def exchanges(channel_id: str) -> Iterator[tuple[TaskRow, list[Event]]]:
    """Every current turn with the whole text of its question and its answer, oldest first."""
    current = select(*tasks.COLUMNS).filter_by(channel_id=channel_id, replaced_by=None).order_by(Task.first_event_id)
    messages = history.select_current(MESSAGES).order_by(EventRow.task_id, EventRow.id)
    logged = [Event(*row) for row in store.rows(messages.params(channel_id=channel_id))]
    said = {task_id: list(log) for task_id, log in groupby(logged, lambda event: event.task_id)}
    return ((task, said[task.id]) for task in tasks.fetch(current) if task.id in said)


_SLOTS = [f"task_{number}" for number in range(PAGE)]


def _shown_events() -> Any:
    shortened = {str(Kind.TOOL_RESPONSE): "", str(Kind.QUESTION): func.substr(EventRow.text, 1, QUESTION_SHOWN + 1)}
    text = case(shortened, value=EventRow.kind, else_=EventRow.text)
    columns = [text if column.name == "text" else column for column in events.COLUMNS]
    floor = select(Channel.floor).where(Channel.id == bindparam("channel_id")).scalar_subquery()
    wanted = EventRow.task_id.in_([bindparam(slot) for slot in _SLOTS])
    return select(*columns).where(wanted, EventRow.id > floor).order_by(EventRow.task_id, EventRow.id)


_SHOWN_EVENTS = Query(_shown_events, Event)


def turns(channel_id: str, task_ids: Sequence[str], *, are_replaced: bool = False) -> list[Turn]:
    """Tools' results and the ends of long questions are left out, for `step` to read. So are deleted turns."""
    pages = (dict(zip_longest(_SLOTS, task_ids[start : start + PAGE])) for start in range(0, len(task_ids), PAGE))
    found = (event for slots in pages for event in _SHOWN_EVENTS.all(channel_id=channel_id, **slots))
    logs = groupby(found, key=lambda event: event.task_id)
    folded = sorted((_fold(log) for _task_id, log in logs), key=lambda turn: turn.question.id)
    retries = tasks.retries_of([turn.id for turn in folded if turn.state in (Status.FAILED, Status.CANCELLED)])
    for turn in folded:
        turn.is_replaced = are_replaced
        turn.retried_as = retries.get(turn.id)
        if turn.open_call:
            turn.words = deltas.so_far(channel_id, turn.open_call.id)
    return folded


def step(channel_id: str, event_id: int, result_id: int) -> Step:
    """One step with all of its text. A `result_id` of 0 stands for no result."""
    return Step(_event(channel_id, event_id), _event(channel_id, result_id) if result_id else None)


def _event(channel_id: str, event_id: int) -> Event:
    found = events.since(channel_id, event_id - 1, 1)
    if not found or found[0].id != event_id:
        raise NotFound(_("This step is no longer in the chat."))
    return found[0]


def _fold(log: Iterable[Event]) -> Turn:
    question, *rest = log
    turn = Turn(
        Kind.QUESTION.filter([question])[0],
        events.draft(question.task_id, Kind.STATUS, "", StatusChange(status=Status.PENDING.value)),
    )
    open_steps: dict[str, Step] = {}  # tool calls and plans, which later events complete
    for event in rest:
        if Kind.LLM_RESPONSE.matches(event) or Kind.ANSWER.matches(event):
            turn.demo |= event.data.get("demo", False)
        turn.open_call = event if Kind.LLM_REQUEST.matches(event) and "purpose" not in event.data else None
        if event.agent_id and not turn.speaker and "thread" not in event.data:
            turn.speaker = event
        if Kind.STATUS.matches(event):
            turn.status = event
        elif Kind.PLAN.matches(event):
            _step_for(turn, open_steps, event.data["plan"]["id"], event).result = event
        elif Kind.TOOL_CALL.matches(event) and not event.data.get("control"):
            _step_for(turn, open_steps, event.data["ref"], event)
        elif Kind.TOOL_RESPONSE.matches(event) and not event.data.get("control"):
            if event.data["ref"] in open_steps:
                open_steps[event.data["ref"]].result = event
            turn.files |= dict.fromkeys(event.data.get("files", ()), event.id)
        elif event.kind in _PLAIN_STEPS or (Kind.LLM_RESPONSE.matches(event) and "purpose" not in event.data):
            turn.steps.append(Step(event))
    if not turn.active:  # a turn under way is folded at every step, and cannot be regenerated yet
        turn.side_effects = history.side_effects(rest)
    if not turn.active and any(map(Kind.REMINDER.matches, rest)):
        for each in turn.steps:
            is_own_reply = Kind.LLM_RESPONSE.matches(each.event) and "thread" not in each.event.data
            each.is_remark = is_own_reply and not (turn.answer and turn.answer.text == each.event.text)
    return turn


def _step_for(turn: Turn, open_steps: dict[str, Step], key: str, event: Event) -> Step:
    if key not in open_steps:
        open_steps[key] = Step(event)
        turn.steps.append(open_steps[key])
    return open_steps[key]
