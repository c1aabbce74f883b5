"""Stopping tasks, from any process. The worker that runs one is told through Redis."""

import contextlib
from collections.abc import Sequence

from sqlalchemy import ColumnElement, select

from webapp.core.accounts.access import Actor
from webapp.core.agents.tables import Agent
from webapp.core.chats import channels, deltas, plans, tasks
from webapp.core.chats.event_types import Answer, Event, Kind
from webapp.core.chats.plans import Plan
from webapp.core.chats.tasks import ACTIVE, FINAL, Status, Task, TaskRow
from webapp.core.providers import MOCK
from webapp.infra.db import store
from webapp.infra.db.columns import storable
from webapp.infra.errors import Conflict
from webapp.infra.redis import bus
from webapp.infra.text.i18n import _

TOPIC = "stop"


def cancel(actor: Actor, task_id: str) -> TaskRow:
    """Stop a task wherever it is. The answer so far is kept. Stopping it twice is harmless."""
    task = tasks.get_to_steer(actor, task_id)
    return _cancel(task, _("Stopped by %(name)s.", name=actor.name), _answer_so_far(task))


def cancel_all(*conditions: ColumnElement[bool], reason: str) -> int:
    """Stop the active tasks that meet these conditions, and say how many there were. The caller checks rights."""
    active = select(*tasks.COLUMNS).where(Task.status.in_(ACTIVE), *conditions)
    stopped = 0
    for task in tasks.fetch(active.order_by(Task.created_at.desc())):
        with contextlib.suppress(Conflict):
            _cancel(task, reason)
            stopped += 1
    return stopped


def cancel_waiting_for(agent: Agent) -> None:
    """An archived agent cannot carry out what it proposed."""
    if agent.archived_at:
        waiting = select(Plan.task_id).filter_by(project_id=agent.project_id, status=plans.PlanStatus.PROPOSED)
        its_own = Task.id.in_(waiting.filter_by(agent_id=agent.id)) | (Task.assignee_id == agent.id)
        here = (Task.project_id == agent.project_id, Task.status == Status.PLANNING, its_own)
        cancel_all(*here, reason=_("The agent was archived."))


def _answer_so_far(task: TaskRow) -> list[Event]:
    call = deltas.open_call(task.channel_id)
    if not (call and call.task_id == task.id and (words := deltas.so_far(task.channel_id, call.id)).strip()):
        return []
    answer = Answer(demo=Kind.LLM_REQUEST.matches(call) and call.data["provider"] == MOCK, stopped=True)
    return [call._replace(kind=str(Kind.ANSWER), text=storable(words), data=answer)]


def _cancel(task: TaskRow, reason: str, drafts: Sequence[Event] = ()) -> TaskRow:
    with store.transaction():
        channels.lock(task.channel_id)
        task = tasks.reload(task.id)
        if task.status == Status.CANCELLED:
            return task
        if task.status in FINAL:
            raise Conflict(_("This task has already ended."))
        bus.publish(TOPIC, task.id)
        return tasks.transition(task, Status.CANCELLED, reason, drafts=[*drafts, *plans.close_open_steps(task)])
