"""A project's schedules and their history."""

from typing import Any

from flask import g, render_template, request, url_for
from pydantic import BaseModel, Field

from webapp.core.accounts.access import Right
from webapp.core.agents import roster
from webapp.core.agents.tables import Agent
from webapp.core.authoring import editing
from webapp.core.schedules import firing, registry
from webapp.infra import cron
from webapp.infra.db import paging, store
from webapp.infra.errors import Invalid
from webapp.infra.text import names
from webapp.infra.text.i18n import _
from webapp.views.common.blueprints import project_blueprint
from webapp.views.common.flashes import redirect_success
from webapp.views.common.forms import page_number, read_form, redisplay
from webapp.web.guards import needs
from webapp.web.htmx import redirect_page

bp = project_blueprint("schedules")


class ScheduleForm(BaseModel):
    agent: str = ""
    name: str = Field("", max_length=names.MAX_LENGTH)
    message: str = Field("", max_length=20_000)
    cron: str
    zone: str = "UTC"
    workspace: str = ""


@bp.get("/schedules")
@needs(Right.READ_AGENTS)
def index() -> str:
    page = paging.page(registry.select_all(g.project.id), page_number())
    return render_template("schedules/index.html", page=page)


@bp.get("/schedules/new")
@needs(Right.WRITE_AGENTS)
def new() -> str:
    agents = store.rows(roster.select_all(g.project.id).with_only_columns(Agent.name, Agent.title))
    choices = [(agent.name, agent.title or agent.name) for agent in agents]
    return render_template("schedules/form.html", schedule=None, agents=choices)


@bp.post("/schedules/new")
@needs(Right.WRITE_AGENTS)
@redisplay(new)
def create() -> Any:
    form = read_form(ScheduleForm)
    if not roster.find_by_name(g.project.id, form.agent):
        raise Invalid(_("Choose one of the options."), field="agent")
    return _save(form, form.agent, None)


@bp.get("/schedules/<schedule_id>")
@needs(Right.READ_AGENTS)
def show(schedule_id: str) -> str:
    schedule = registry.get(g.project.id, schedule_id)
    page = paging.page(registry.select_history_with_status(schedule), page_number())
    return render_template("schedules/show.html", schedule=schedule, page=page)


@bp.get("/schedules/<schedule_id>/edit")
@needs(Right.WRITE_AGENTS)
def edit(schedule_id: str) -> str:
    return render_template("schedules/form.html", schedule=registry.get(g.project.id, schedule_id))


@bp.post("/schedules/<schedule_id>/edit")
@needs(Right.WRITE_AGENTS)
@redisplay(edit)
def save(schedule_id: str) -> Any:
    schedule = registry.get(g.project.id, schedule_id)
    return _save(read_form(ScheduleForm), schedule.agent_name, schedule.key)


@bp.post("/schedules/<schedule_id>/switch")
@needs(Right.WRITE_AGENTS)
def switch(schedule_id: str) -> Any:
    on = request.form.get("on") == "true"
    registry.set_enabled(g.actor, registry.get(g.project.id, schedule_id), on)
    page = request.form.get("page", type=int)
    back = url_for(".index", page=page) if page else url_for(".show", schedule_id=schedule_id)
    return redirect_success(_("The schedule is on.") if on else _("The schedule is off."), back)


@bp.post("/schedules/<schedule_id>/run")
@needs(Right.WRITE_AGENTS)
def run(schedule_id: str) -> Any:
    firing.run_now(g.actor, registry.get(g.project.id, schedule_id), attended=True)
    return redirect_page(url_for(".show", schedule_id=schedule_id))


@bp.post("/schedules/<schedule_id>/delete")
@needs(Right.WRITE_AGENTS)
def delete(schedule_id: str) -> Any:
    editing.delete_schedule(g.actor, registry.get(g.project.id, schedule_id))
    return redirect_success(_("The schedule is deleted."), url_for(".index"))


def _save(form: ScheduleForm, agent_name: str, key: str | None) -> Any:
    cron.parse(form.cron, form.zone)
    if form.workspace:
        firing.workspace_of(g.project.id, form.workspace)
    entry = {field: value.strip() for field, value in form.model_dump(exclude={"agent"}).items()}
    key = editing.set_schedule(g.actor, agent_name, key, entry)
    schedule = registry.get_by_name(g.project.id, f"{agent_name}:{key}")
    return redirect_success(_("The schedule is saved."), url_for(".show", schedule_id=schedule.id))
