"""A project's plans: those that wait, past ones, and a page where each can be answered and followed."""

from flask import g, render_template

from webapp.actions import plans as actions
from webapp.core.admin import overview
from webapp.views.common.actions import performs
from webapp.views.common.blueprints import project_blueprint
from webapp.views.tasks import live_pane

bp = project_blueprint("plans")


@bp.get("/plans")
@performs(actions.list_plans)
def index(page: actions.PlanPage) -> str:
    return render_template("plans/index.html", names=overview.names_in(g.project.id, page["plans"]), **page)


@bp.get("/plans/<plan_id>")
@performs(actions.get_plan)
def show(plan: actions.PlanDetail) -> str:
    return render_template("plans/show.html", plan=plan, **live_pane(plan["task_id"]))
