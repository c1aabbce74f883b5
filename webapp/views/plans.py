"""A project's plans: those that wait, past ones, and a page where each can be answered and followed."""

from typing import Any

from flask import g, render_template, request
from werkzeug import Response

from webapp.actions import plans as actions
from webapp.core.accounts.access import Right
from webapp.core.admin import overview
from webapp.core.chats import approvers, corrections, plans
from webapp.core.chats.event_types import PlanSnapshot
from webapp.core.files.scopes import Scope
from webapp.infra.errors import Problem
from webapp.views import activity
from webapp.views.common.actions import performs
from webapp.views.common.blueprints import project_blueprint
from webapp.views.common.forms import read_form
from webapp.views.tasks import live_pane
from webapp.web.guards import needs

bp = project_blueprint("plans")


@bp.get("/plans")
@needs(Right.READ)
def index() -> str:
    only, area = activity.read_filter()
    page = actions.page_of(g.actor, read_form(actions.PlanQuery), only)
    return render_template("plans/index.html", names=overview.names_in(g.project.id, page["plans"]), **page, **area)


@bp.get("/plans/<plan_id>")
@performs(actions.get_plan)
def show(plan: actions.PlanDetail) -> str:
    return render_template("plans/show.html", plan=plan, **live_pane(plan["task_id"]))


@bp.post("/plans/<plan_id>/correction")
@needs(Right.CHAT)
def correct(plan_id: str) -> Response:
    """Approve a call as it was corrected. Fields go by position, because an argument's name may hold any character."""
    plan = plans.get(g.actor, plan_id, Right.CHAT)
    proposed = corrections.correctable(plan.call["arguments"]) if plan.call else {}
    try:
        values = {
            name: corrections.from_text(name, value, typed)
            for position, (name, value) in enumerate(proposed.items())
            if (typed := request.form.get(f"argument-{position}")) is not None
        }
        plans.decide(g.actor, plan.id, plans.PlanStatus.CONFIRMED, corrected=values)
    except Problem as problem:  # only the reason is swapped in, so the dialog keeps what was typed
        swap = {"HX-Retarget": f"#correct-{plan.id}-refusal", "HX-Reswap": "innerHTML"}
        return Response(render_template("plans/_refusal.html", reason=problem.message), 422, swap, "text/html")
    return Response()


@bp.app_template_global()
def powers_over(plan: PlanSnapshot, sender_id: int | None, scope: Scope) -> approvers.Powers:
    return approvers.powers(g.actor, plan["agent_id"], sender_id, scope)


@bp.app_template_filter()
def correctable(arguments: str) -> list[tuple[str, str, bool]]:
    """Each argument's name, its value as text, and whether that is JSON."""
    values: dict[str, Any] = corrections.correctable(arguments)
    return [(name, corrections.as_text(value), not isinstance(value, str)) for name, value in values.items()]
