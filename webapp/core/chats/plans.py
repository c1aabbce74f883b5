"""What an agent proposes to do, and the answer that a person gives. A tool that asks first is a plan too."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any

from sqlalchemy import ForeignKey, Index, bindparam, select
from sqlalchemy.orm import Mapped, mapped_column

from webapp.core.accounts import audit
from webapp.core.accounts.access import Actor
from webapp.core.chats import channels, events, tasks
from webapp.core.chats.events import Event, Kind
from webapp.core.chats.tasks import Status
from webapp.infra import clock
from webapp.infra.db import store
from webapp.infra.db.columns import Base, InProject, JsonObject, Uuid, new_id
from webapp.infra.db.query import Query
from webapp.infra.errors import Conflict, Gone, Invalid, NotFound
from webapp.infra.process.config import settings
from webapp.infra.signals import Signal
from webapp.infra.text.i18n import _


class PlanStatus(StrEnum):
    PROPOSED = "proposed"
    CONFIRMED = "confirmed"
    REJECTED = "rejected"
    REVISED = "revised"  # sent back for changes
    SKIPPED = "skipped"  # a tool that the agent must do without
    EXPIRED = "expired"
    CANCELLED = "cancelled"


class Plan(Base):
    __tablename__ = "plans"
    __table_args__ = (
        Index(None, "project_id", "created_at"),
        Index(None, "project_id", "status", "created_at"),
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
    steps: Mapped[list[JsonObject]]  # id, title, description, agent, status: pending, running, completed or failed
    call: Mapped[JsonObject | None]  # of a tool that asks first: ref, name, arguments
    revision: Mapped[int]
    status: Mapped[str]
    feedback: Mapped[str | None]
    decided_by: Mapped[str | None]
    created_at: Mapped[int]
    expires_at: Mapped[int]


proposed = Signal[[Plan]]()  # it waits for a person
answered = Signal[[Plan]]()  # it no longer waits


_DUE = Query(
    lambda: select(Plan.project_id, Plan.id).where(
        Plan.status == PlanStatus.PROPOSED.value, Plan.expires_at <= bindparam("now")
    )
)


def new(task: Any, agent: Any, title: str, description: str, steps: Sequence[JsonObject], **more: Any) -> Plan:
    """A plan that is not stored yet. `more` may give its `call` or its `revision`."""
    now, defaults = clock.now(), {"description": "", "agent": None, "status": "pending"}
    where = {name: getattr(task, name) for name in ("project_id", "channel_id", "channel_key", "workspace_id")}
    return Plan(
        **{"id": new_id(), "task_id": task.id, "agent_id": agent.id, "agent_name": agent.name, **where},
        **{"title": title, "description": description, "status": PlanStatus.PROPOSED.value, "revision": 1, **more},
        steps=[{**defaults, **step, "id": new_id()} for step in steps],
        created_at=now,
        expires_at=now + round(settings().plan_timeout * clock.SECOND),
    )


def event_for(plan: Plan, change: str) -> Event:
    """`change` is a verdict, or `step`. The event holds the whole plan, so that no reader needs the row."""
    whole = {column.name: getattr(plan, column.name) for column in Plan.__table__.columns}
    event = events.draft(plan.task_id, Kind.PLAN, plan.title, change=str(change), plan=whole)
    return event._replace(agent_id=plan.agent_id, author=plan.agent_name)


def propose(task: Any, plan: Plan, drafts: Sequence[Event], claim: str) -> None:
    """Put a worker's last steps and the plan on record, and let the task wait."""
    with store.transaction():
        tasks.transition(
            task, Status.PLANNING, drafts=[*drafts, event_for(plan, plan.status)], claim=claim, plan_id=plan.id
        )
        store.save(plan)
        proposed.send(plan)


def get(project_id: str, plan_id: str) -> Plan:
    plan = store.get(Plan, plan_id.lower())
    if not plan or plan.project_id != project_id:
        raise NotFound(_("There is no such plan."))
    return plan


def waiting_in(channel_id: str) -> list[Plan]:
    return store.scalars(
        select(Plan).filter_by(channel_id=channel_id, status=PlanStatus.PROPOSED).order_by(Plan.created_at)
    )


def list_page(project_id: str, *, waiting: bool, before: int | None = None, limit: int = 50) -> tuple[list[Plan], bool]:
    """Waiting or past plans, newest first, and whether older ones remain."""
    state = Plan.status == PlanStatus.PROPOSED if waiting else Plan.status != PlanStatus.PROPOSED
    wanted = select(Plan).where(Plan.project_id == project_id, state, Plan.created_at < (before or events.LATEST))
    found = store.scalars(wanted.order_by(Plan.created_at.desc()).limit(limit + 1))
    return found[:limit], len(found) > limit


def decide(actor: Actor, plan: Plan, verdict: PlanStatus, feedback: str = "") -> Plan:
    """Approve, reject, ask for changes, or skip a tool. Of two answers at once, the second is a Conflict."""
    feedback = feedback.strip()
    if verdict in (PlanStatus.REJECTED, PlanStatus.REVISED) and not feedback:
        raise Invalid(_("feedback: say why, or what should change."), field="feedback")
    if verdict == PlanStatus.SKIPPED and not plan.call:
        raise Invalid(_("Only a tool that asks first can be skipped."), field="decision")
    with store.transaction():
        plan = _locked(plan)
        if plan.status == PlanStatus.EXPIRED or (plan.status == PlanStatus.PROPOSED and plan.expires_at <= clock.now()):
            raise Gone(_("Nobody answered this plan in time. Send the request again."))
        if plan.status != PlanStatus.PROPOSED:
            raise Conflict(_("This plan has already been answered."))
        plan.feedback, plan.decided_by = feedback or None, actor.name
        audit.record(actor, f"plan.{verdict}", plan.title)
        _close(plan, verdict, _("The plan was rejected: %(reason)s", reason=feedback))
    return plan


def expire() -> None:
    for due in _DUE.all(now=clock.now()):
        with store.transaction():
            if (plan := _locked(get(*due))).status == PlanStatus.PROPOSED:
                _close(plan, PlanStatus.EXPIRED, _("Nobody answered the plan in time."))


def _locked(plan: Plan) -> Plan:
    channels.lock(plan.channel_id)
    return get(plan.project_id, plan.id)


def _close(plan: Plan, verdict: PlanStatus, why_it_ends: str) -> None:
    task, drafts = tasks.get(plan.project_id, plan.task_id), [_mark(plan, verdict)]
    if verdict in (PlanStatus.REJECTED, PlanStatus.EXPIRED):
        tasks.transition(task, Status.CANCELLED, why_it_ends, drafts=drafts)
    else:
        tasks.transition(task, Status.RUNNING, drafts=drafts)


def _mark(plan: Plan, verdict: PlanStatus) -> Event:
    plan.status = verdict.value
    store.save(plan)
    answered.send(plan)
    return event_for(plan, verdict)


def cancel_pending(task: Any, _summary: str) -> None:
    plan = store.get(Plan, task.plan_id) if task.plan_id else None
    if plan and plan.status == PlanStatus.PROPOSED:
        events.append(plan.channel_id, [_mark(plan, PlanStatus.CANCELLED)])
