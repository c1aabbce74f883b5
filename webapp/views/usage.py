"""A project's tokens and cost, and its limits."""

from datetime import date, timedelta
from typing import Any, Literal

from babel.dates import format_skeleton
from flask import Response, g, render_template, url_for
from flask_babel import format_currency, get_locale
from pydantic import BaseModel, Field

from webapp.core.accounts.access import Right
from webapp.core.agents import roster
from webapp.core.usage import Total, budgets, reports
from webapp.core.usage.prices import Dollars
from webapp.infra import clock
from webapp.infra.text import amounts
from webapp.infra.text.i18n import _, translate
from webapp.views.common.blueprints import project_blueprint
from webapp.views.common.flashes import redirect_success
from webapp.views.common.forms import page_number, read_form, redisplay
from webapp.web.guards import needs

bp = project_blueprint("usage")


class UsageQuery(BaseModel):
    month: str | None = Field(None, pattern=r"^20[0-9]{2}-(0[1-9]|1[0-2])$")
    chart: Literal["cost", "tokens"] | None = None

    @property
    def first_day(self) -> date:
        return date.fromisoformat(f"{self.month}-01") if self.month else _this_month()


class ProjectLimits(BaseModel):
    monthly: Dollars | None = None
    task_tokens: int | None = Field(None, ge=0, le=10**12)


class AgentBudget(BaseModel):
    agent: str
    agent_monthly: Dollars | None = None


def _this_month() -> date:
    return clock.to_datetime(clock.now()).date().replace(day=1)


def _written(day: date, skeleton: str) -> str:
    return format_skeleton(skeleton, day, locale=get_locale())


@bp.get("/usage")
@needs(Right.READ)
def index() -> Any:
    shown = read_form(UsageQuery)
    month, report = shown.first_day, reports.of_month(g.actor, shown.first_day)
    return render_template(
        "usage/index.html",
        report=report,
        month=month,
        earlier=f"{month - timedelta(1):%Y-%m}",
        later=f"{month + timedelta(31):%Y-%m}" if month < _this_month() else None,
        measure=shown.chart or ("cost" if report.total.cost else "tokens"),
        standings=budgets.list_statuses(g.project.id),
        task_tokens=budgets.task_tokens(g.project.id),
        written=_written,
    )


@bp.get("/usage/personal-chats")
@needs(Right.READ_SYSTEM)
def personal_chats() -> Any:
    month = read_form(UsageQuery).first_day
    page = reports.of_personal_chats(g.actor, month, page_number())
    return render_template("usage/personal.html", page=page, month=month, written=_written)


@bp.get("/usage.csv")
@needs(Right.READ)
def export() -> Any:
    month = read_form(UsageQuery).first_day
    headers = {"Content-Disposition": f"attachment; filename=usage-{month:%Y-%m}.csv"}
    return Response(reports.as_csv(g.actor, month), mimetype="text/csv", headers=headers)


@bp.get("/usage/limits")
@needs(Right.WRITE_SYSTEM)
def limits() -> Any:
    standings = budgets.list_statuses(g.project.id)
    return render_template(
        "usage/limits.html",
        monthly=next((standing.monthly for standing in standings if standing.agent is None), None),
        standings=[standing for standing in standings if standing.agent],
        task_tokens=budgets.task_tokens(g.project.id),
        agents=sorted(agent.name for agent in roster.list_summaries(g.project.id)),
    )


@bp.post("/usage/limits")
@needs(Right.WRITE_SYSTEM)
@redisplay(limits)
def set_limits() -> Any:
    form = read_form(ProjectLimits)
    budgets.set_for_project(g.actor, form.monthly, form.task_tokens)
    return redirect_success(_("The limits were saved."), url_for(".index"))


@bp.post("/usage/limits/agent")
@needs(Right.WRITE_SYSTEM)
@redisplay(limits)
def set_agent_budget() -> Any:
    form = read_form(AgentBudget)
    budgets.set_for_agent(g.actor, form.agent, form.agent_monthly)
    return redirect_success(_("The limits were saved."), url_for(".limits"))


bp.add_app_template_filter(amounts.plain, "plain_amount")


@bp.app_template_filter()
def money(dollars: float, exact: bool = False) -> str:
    """Single calls cost fractions of a cent, so small amounts keep more digits. A price or a budget keeps them all."""
    digits = 10 if exact or 0 < dollars < 0.0001 else 4 if dollars < 0.1 else 2
    return format_currency(round(dollars, digits), "USD", "¤#,##0.00########", currency_digits=False)


@bp.app_template_filter()
def cost(total: Total) -> str:
    """What some calls cost. Calls to a model without a price never pass as free."""
    if not total.unpriced:
        return money(total.cost)
    return translate(_("At least %(amount)s", amount=money(total.cost)) if total.cost else _("No price set"))
