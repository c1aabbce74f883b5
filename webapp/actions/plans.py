"""Reading and answering plans."""

from typing import Any, Literal

from pydantic import BaseModel, Field
from typing_extensions import TypedDict

from webapp.actions.base import Limit, Timestamp, Uuid, Wait, action, cursor
from webapp.actions.channels import ChannelNames, InChannel, names
from webapp.core.accounts.access import Actor, Right
from webapp.core.chats import corrections, long_polling, plans, tasks
from webapp.core.chats.event_types import PlanStep
from webapp.core.chats.filters import EVERYTHING, Filter
from webapp.core.chats.plans import Plan, PlanStatus
from webapp.infra import clock
from webapp.infra.errors import Forbidden, Invalid
from webapp.infra.text.i18n import _

DRAFTING_SECONDS = 10


class Item(TypedDict):
    id: str
    step_number: int
    title: str
    description: str
    expected_skill: str
    agent_name: str | None
    status: str


class PlanView(TypedDict):
    plan_id: str
    agent_id: str
    channel: str
    title: str
    description: str
    status: str
    revision: int
    session_id: str
    task_id: str
    created_at: str | None
    expires_at: str | None
    items: list[Item]


def view_of(plan: Plan) -> PlanView:
    def item(number: int, step: PlanStep) -> Item:
        return {
            "id": step["id"],
            "step_number": number,
            "title": step["title"],
            "description": step["description"],
            "expected_skill": plan.call["name"] if plan.call else "",
            "agent_name": step["agent"],
            "status": step["status"],
        }

    return {
        "plan_id": plan.id,
        "agent_id": plan.agent_id,
        "channel": plan.channel_key,
        "title": plan.title,
        "description": plan.description,
        "status": plan.status,
        "revision": plan.revision,
        "session_id": plan.task_id,
        "task_id": plan.task_id,
        "created_at": clock.iso(plan.created_at),
        "expires_at": clock.iso(plan.expires_at),
        "items": [item(number, step) for number, step in enumerate(plan.steps, 1)],
    }


class PendingQuery(InChannel):
    wait: Wait | None = None


class Pending(ChannelNames):
    plans: list[PlanView]


@action("GET", "/plans/pending", Right.READ, _("Here are the pending plans."))
def pending_plans(actor: Actor, form: PendingQuery) -> Pending:
    """List a channel's pending plans

    With `wait`, the answer is held back until there is one. Without it, it is held for up to 10 seconds while a task
    is still drafting its first plan, so a client may ask right after it dispatches.
    """
    channel = form.readable(actor.project_id)
    for _change in long_polling.status_changes(channel.id, DRAFTING_SECONDS if form.wait is None else form.wait):
        worth_waiting = form.wait or any(task.plan_mode and not task.plan_id for task in tasks.active_in(channel.id))
        if (waiting := plans.list_waiting(actor, channel.id)) or not worth_waiting:
            break
    return {**names(form, channel), "plans": list(map(view_of, waiting))}


class PlanDetail(PlanView):
    workspace_id: str | None
    decided_by: str | None
    feedback: str | None
    corrected: list[str]


def _detail(plan: Plan) -> PlanDetail:
    corrected = (
        plan.call and plan.corrected_arguments and corrections.changes(plan.call["arguments"], plan.corrected_arguments)
    )
    return {
        **view_of(plan),
        "workspace_id": plan.workspace_id,
        "decided_by": plan.decided_by,
        "feedback": plan.feedback,
        "corrected": list(corrected or ()),
    }


class PlanQuery(BaseModel):
    state: Literal["waiting", "past"] = "waiting"
    limit: Limit = 20
    before: Timestamp | None = Field(None, description="`next_before` of the previous page.")


class PlanPage(TypedDict):
    plans: list[PlanDetail]
    state: str
    has_more: bool
    next_before: str | None


@action("GET", "/plans", Right.READ, _("Here are the plans."))
def list_plans(actor: Actor, form: PlanQuery) -> PlanPage:
    """List plans

    Those of every channel that wait for an answer, or else the past ones. Newest first.
    """
    return page_of(actor, form, EVERYTHING)


def page_of(actor: Actor, form: PlanQuery, only: Filter) -> PlanPage:
    waiting = form.state == "waiting"
    found, more = plans.list_page(actor, waiting=waiting, only=only, before=form.before, limit=form.limit)
    older = cursor(found[-1].created_at) if more else None
    return {"plans": list(map(_detail, found)), "state": form.state, "has_more": more, "next_before": older}


@action("GET", "/plans/<plan_id>", Right.READ, _("Here is the plan."))
def get_plan(actor: Actor, plan_id: str) -> PlanDetail:
    """Get a plan"""
    return _detail(plans.get(actor, plan_id))


class Decision(BaseModel):
    confirm: bool
    workspace_id: Uuid | None = Field(None, description="Required with a key: the plan's workspace.")
    feedback: str | None = Field(None, max_length=10_000, description="Required to reject or to ask for changes.")
    instead: Literal["revise", "skip"] | None = Field(
        None,
        description="With `confirm: false`, keeps the task alive: ask for changes, or skip a tool that asks first.",
    )
    arguments: dict[str, Any] | None = Field(
        None,
        description="With `confirm: true`, for a tool that asks first: new values for some of the call's arguments, "
        "each of the same type as before.",
    )

    @property
    def status(self) -> PlanStatus:
        refusals = {"revise": PlanStatus.REVISED, "skip": PlanStatus.SKIPPED, None: PlanStatus.REJECTED}
        return PlanStatus.CONFIRMED if self.confirm else refusals[self.instead]


class Decided(TypedDict):
    plan_id: str
    task_id: str
    status: str
    agent_id: str
    channel: str
    workspace_id: str | None


def _outcome(decided: Decided) -> str:
    return _("The plan was confirmed.") if decided["status"] == PlanStatus.CONFIRMED else _("The plan was turned down.")


@action("POST", "/plans/<plan_id>/confirm", Right.CHAT, _outcome)
def confirm_plan(actor: Actor, form: Decision, plan_id: str) -> Decided:
    """Approve or reject a plan

    A second answer gets 409, and an answer after the plan's timeout gets 410. If the agent names its approvers, no
    key can approve, and the 403 says who can.
    """
    if actor.key_id and not form.workspace_id:
        raise Invalid(_("workspace_id: name the plan's workspace."), field="workspace_id")
    plan = plans.get(actor, plan_id, Right.CHAT)
    if form.workspace_id not in (None, plan.workspace_id):
        raise Forbidden(_("This plan does not belong to this workspace."))
    plan = plans.decide(actor, plan.id, form.status, form.feedback or "", form.arguments)
    return {
        "plan_id": plan.id,
        "task_id": plan.task_id,
        "status": plan.status,
        "agent_id": plan.agent_id,
        "channel": plan.channel_key,
        "workspace_id": plan.workspace_id,
    }
