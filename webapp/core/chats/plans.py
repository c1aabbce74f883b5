"""What an agent proposes to do, and the answer that a person gives. A tool that asks first is a plan too."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Any, cast

from sqlalchemy import ColumnElement, ForeignKey, Index, Select, bindparam, select
from sqlalchemy.orm import Mapped, mapped_column

from webapp.core.accounts import audit
from webapp.core.accounts.access import Actor, Right
from webapp.core.agents.profile import Teammate
from webapp.core.chats import approvers, channels, corrections, events, tasks
from webapp.core.chats.event_types import Event, Kind, PlanChange, PlanSnapshot, PlanStep, RequestedCall
from webapp.core.chats.filters import EVERYTHING, Filter
from webapp.core.chats.tasks import Status, Task, TaskRow
from webapp.core.tools import secrets
from webapp.infra import clock
from webapp.infra.db import store
from webapp.infra.db.columns import Base, InProject, Json, Uuid, new_id
from webapp.infra.db.query import Query
from webapp.infra.errors import Conflict, Forbidden, Gone, Invalid, NotFound
from webapp.infra.process.config import settings
from webapp.infra.signals import IsolatedSignal
from webapp.infra.text.i18n import _


class PlanStatus(StrEnum):
    PROPOSED = "proposed"
    CONFIRMED = "confirmed"
    REJECTED = "rejected"
    REVISED = "revised"  # sent back for changes
    SKIPPED = "skipped"  # a tool that the agent must do without
    EXPIRED = "expired"
    CANCELLED = "cancelled"


class StepStatus(StrEnum):
    PENDING = "pending"
    RUNNING = "running"
    COMPLETED = "completed"  # the agent said so, or its teammate delivered
    FAILED = "failed"
    SKIPPED = "skipped"  # the agent left it out, or the task ended first


OPEN = (StepStatus.PENDING, StepStatus.RUNNING)
ASK_USER = "ask_user"  # a call of this tool in the middle of a plan waits for its answer, as a plan does


class Plan(Base):
    __tablename__ = "plans"
    __table_args__ = (
        Index(None, "project_id", "created_at"),
        Index(None, "project_id", "status", "created_at"),
        Index(None, "project_id", "agent_id", "created_at"),
        Index(None, "channel_id", "status"),
        Index(None, "status", "expires_at"),
        Index(None, "task_id"),
    )

    id: Mapped[Uuid]
    project_id: Mapped[InProject]
    task_id: Mapped[str] = mapped_column(ForeignKey("tasks.id", ondelete="CASCADE"))
    channel_id: Mapped[str]
    channel_key: Mapped[str]
    workspace_id: Mapped[str | None]
    agent_id: Mapped[str]
    agent_name: Mapped[str]
    title: Mapped[str]
    description: Mapped[str]
    steps: Mapped[list[PlanStep]] = mapped_column(Json)
    call: Mapped[RequestedCall | None] = mapped_column(Json)  # of a tool that asks first
    corrected_arguments: Mapped[str | None]  # JSON, which runs in place of the call's own
    revision: Mapped[int]
    status: Mapped[str]
    feedback: Mapped[str | None]
    decided_by: Mapped[str | None]
    created_at: Mapped[int]
    expires_at: Mapped[int]


proposed = IsolatedSignal[[Plan]]()  # it waits for a person
answered = IsolatedSignal[[Plan]]()  # it no longer waits


_DUE = Query(
    lambda: select(Plan.channel_id, Plan.id).where(
        Plan.status == PlanStatus.PROPOSED.value, Plan.expires_at <= bindparam("now")
    )
)


def is_required(mode: str | None, by_default: bool, agent: Teammate | None) -> bool:
    """Whether a task waits for an approved plan. The sender's `mode` wins over the default and the agent's toggle."""
    if agent and plans_for_approvers(agent):
        return True
    return mode == "plan" if mode else by_default or bool(agent and agent.profile.plan_mode)


def plans_for_approvers(agent: Teammate) -> bool:
    """Such an agent always plans. Otherwise a sender could do without its approvers, by asking for no plan."""
    return agent.profile.plan_mode and bool(agent.profile.approvers)


def new_step(title: str, description: str = "", agent: str | None = None) -> PlanStep:
    return {"id": new_id(), "title": title, "description": description, "agent": agent, "status": "pending"}


def new(
    task: TaskRow,
    agent: Teammate,
    title: str,
    description: str,
    steps: list[PlanStep],
    *,
    call: RequestedCall | None = None,
    revision: int = 1,
) -> Plan:
    """A plan that is not stored yet."""
    now = clock.now()
    return Plan(
        id=new_id(),
        project_id=task.project_id,
        task_id=task.id,
        channel_id=task.channel_id,
        channel_key=task.channel_key,
        workspace_id=task.workspace_id,
        agent_id=agent.id,
        agent_name=agent.name,
        title=title,
        description=description,
        steps=steps,
        call=call,
        revision=revision,
        status=PlanStatus.PROPOSED.value,
        created_at=now,
        expires_at=now + round(settings().plan_timeout * clock.SECOND),
    )


def event_for(plan: Plan, change: str) -> Event[PlanChange]:
    snapshot = cast(PlanSnapshot, {name: getattr(plan, name) for name in PlanSnapshot.__annotations__})
    event = events.draft(plan.task_id, Kind.PLAN, plan.title, PlanChange(change=str(change), plan=snapshot))
    return event._replace(agent_id=plan.agent_id, author=plan.agent_name)


def propose(task: TaskRow, plan: Plan, drafts: Sequence[Event], claim: str) -> None:
    """Store a worker's last events and the plan, and let the task wait."""
    with store.transaction():
        drafts = [*drafts, event_for(plan, plan.status)]
        tasks.transition(task, Status.PLANNING, drafts=drafts, claim=claim, plan_id=plan.id)
        store.save(plan)
        proposed.send(plan)


def get(actor: Actor, plan_id: str, right: Right = Right.READ) -> Plan:
    actor.require(right)
    plan = store.first(_select_visible(actor).where(Plan.id == plan_id.lower()))
    if not plan or plan.project_id != actor.project_id:
        raise NotFound(_("There is no such plan."))
    return plan


def _select_visible(actor: Actor, *of_task: ColumnElement[bool]) -> Select[Plan]:
    its_task = select(Task.id).where(Task.id == Plan.task_id, tasks.visible_to(actor), *of_task)
    return select(Plan).where(its_task.exists())


def select_for_chatter(actor: Actor) -> Select[str]:
    """The ids of the waiting plans that somebody can answer who steers only their own tasks."""
    waiting = select(Plan.id).filter_by(project_id=actor.project_id, status=PlanStatus.PROPOSED)
    naming = approvers.agents_naming(actor, waiting.with_only_columns(Plan.agent_id))
    is_named = Plan.agent_id.in_(naming) & (Plan.call.is_(None) | (Plan.title != ASK_USER))
    return waiting.join(Task, Task.id == Plan.task_id).where((Task.user_id == actor.user_id) | is_named)


def list_waiting(actor: Actor, channel_id: str) -> list[Plan]:
    actor.require(Right.READ)
    waiting = (
        _select_visible(actor).filter_by(channel_id=channel_id, status=PlanStatus.PROPOSED).order_by(Plan.created_at)
    )
    # Filtered here, so that the database cannot prefer the project's index to the channel's.
    return [plan for plan in store.scalars(waiting) if plan.project_id == actor.project_id]


def list_page(
    actor: Actor, *, waiting: bool, only: Filter = EVERYTHING, before: int | None = None, limit: int = 50
) -> tuple[list[Plan], bool]:
    """Waiting or past plans, newest first, and whether older ones remain."""
    actor.require(Right.READ)
    state = Plan.status == PlanStatus.PROPOSED if waiting else Plan.status != PlanStatus.PROPOSED
    older = Plan.created_at < (before or events.LATEST)
    wanted = _select_visible(actor, *only.by_sender(Task.user_id)).filter_by(project_id=actor.project_id)
    wanted = wanted.where(state, older, *only.by_agent(actor.project_id, Plan.agent_id), *only.by_time(Plan.created_at))
    found = store.scalars(wanted.order_by(Plan.created_at.desc()).limit(limit + 1))
    return found[:limit], len(found) > limit


def is_question(call: RequestedCall | None) -> bool:
    return call is not None and call["name"] == ASK_USER


def decide(
    actor: Actor, plan_id: str, decision: PlanStatus, feedback: str = "", corrected: Mapping[str, Any] | None = None
) -> Plan:
    """Approve, reject, ask for changes, or skip a tool. Of two answers at once, the second is a Conflict.

    `corrected` holds new values for some arguments of a call that is approved.
    """
    plan, feedback = get(actor, plan_id, Right.CHAT), feedback.strip()
    task = tasks.reload(plan.task_id)
    _require_power(actor, plan, task, decision)
    if decision in (PlanStatus.REJECTED, PlanStatus.REVISED) and not feedback:
        raise Invalid(_("feedback: say why, or what should change."), field="feedback")
    if decision == PlanStatus.SKIPPED and not plan.call:
        raise Invalid(_("Only a tool that asks first can be skipped."), field="decision")
    arguments = _corrected_arguments(plan, decision, corrected) if corrected else None
    with store.transaction():
        channels.lock(plan.channel_id)
        plan = get(actor, plan.id, Right.CHAT)
        is_waiting = plan.status == PlanStatus.PROPOSED
        if plan.status == PlanStatus.EXPIRED or (is_waiting and plan.expires_at <= clock.now()):
            raise Gone(_("Nobody answered this plan in time. Send the request again."))
        if not is_waiting:
            raise Conflict(_("This plan has already been answered."))
        plan.feedback, plan.decided_by = feedback or None, actor.name
        if arguments:
            plan.corrected_arguments, plan.steps = arguments, [plan.steps[0] | {"description": arguments}]
        subject = plan.title if task.channel.scope.owner_id is None else ""
        changes = [_("The call was corrected first.")] if arguments else []
        audit.record(actor, f"plan.{decision}", subject, changes, task_id=plan.task_id)
        _close(plan, decision, _("The plan was rejected: %(reason)s", reason=feedback))
    return plan


def _require_power(actor: Actor, plan: Plan, task: TaskRow, decision: PlanStatus) -> None:
    if is_question(plan.call):
        is_allowed = tasks.may_steer(actor, task.user_id)
    else:
        powers = approvers.powers(actor, plan.agent_id, task.user_id, task.channel.scope)
        if decision == PlanStatus.CONFIRMED and powers.restriction:
            raise Forbidden(powers.restriction)
        is_allowed = powers.may_approve if decision == PlanStatus.CONFIRMED else powers.may_refuse
    if actor.key_id and task.key_id not in (None, actor.key_id):
        raise Forbidden(_("This plan does not belong to this key."))
    if not is_allowed:
        raise Forbidden(_("Your role lets you act only on what you sent yourself."))


def _corrected_arguments(plan: Plan, decision: PlanStatus, values: Mapping[str, Any]) -> str | None:
    if decision != PlanStatus.CONFIRMED or not plan.call or is_question(plan.call):
        raise Invalid(_("arguments: only a tool's call can be corrected, as it is approved."), field="arguments")
    return corrections.apply(plan.call["arguments"], values, secrets.Vault(plan.project_id).mask)


def expire() -> None:
    for due in _DUE.all(now=clock.now()):
        with store.transaction():
            channels.lock(due.channel_id)
            if (plan := store.find(Plan, due.id)) and plan.status == PlanStatus.PROPOSED:
                _close(plan, PlanStatus.EXPIRED, _("Nobody answered the plan in time."))


def cancel_pending(task: TaskRow, _summary: str) -> None:
    """Nobody can answer the plan of a task that has ended."""
    plan = store.find(Plan, task.plan_id) if task.plan_id else None
    if plan and plan.status == PlanStatus.PROPOSED:
        events.append(plan.channel_id, [_set_status(plan, PlanStatus.CANCELLED)])


def close_open_steps(task: TaskRow) -> list[Event]:
    """For a task that is ended from outside its run: marks what was still to do, and returns the events to log."""
    approved = select(Plan).filter_by(task_id=task.id, status=PlanStatus.CONFIRMED)
    changed = [plan for plan in store.scalars(approved) if not plan.call and open_steps(plan.steps)]
    for plan in changed:
        plan.steps = with_statuses(plan.steps, dict.fromkeys(open_steps(plan.steps), StepStatus.SKIPPED))
        store.save(plan)
    return [event_for(plan, "step") for plan in changed]


def open_steps(steps: list[PlanStep]) -> dict[int, PlanStep]:
    """By their position."""
    return {index: step for index, step in enumerate(steps) if step["status"] in OPEN}


def with_statuses(steps: list[PlanStep], statuses: Mapping[int, StepStatus]) -> list[PlanStep]:
    return [step | {"status": str(statuses.get(index, step["status"]))} for index, step in enumerate(steps)]


def _close(plan: Plan, status: PlanStatus, reason_if_cancelled: str) -> None:
    task, drafts = tasks.reload(plan.task_id), [_set_status(plan, status)]
    if status in (PlanStatus.REJECTED, PlanStatus.EXPIRED):
        tasks.transition(task, Status.CANCELLED, reason_if_cancelled, drafts=[*drafts, *close_open_steps(task)])
    else:
        tasks.transition(task, Status.RUNNING, drafts=drafts)


def _set_status(plan: Plan, status: PlanStatus) -> Event[PlanChange]:
    plan.status = status.value
    store.save(plan)
    answered.send(plan)
    return event_for(plan, status)
