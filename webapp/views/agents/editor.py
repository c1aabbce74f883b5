"""Making an agent from a sentence, a starter or nothing, and changing one in the form."""

import dataclasses
from typing import Any

from flask import g, render_template, request, url_for
from pydantic import BaseModel, Field

from webapp.core import providers
from webapp.core.accounts.access import Right
from webapp.core.agents import folders, parse, paths, people, timetable
from webapp.core.agents.profile import Profile
from webapp.core.agents.tables import Agent
from webapp.core.authoring import approvers, capabilities, drafts, form, gallery
from webapp.core.authoring.warnings import ProjectResources
from webapp.core.tools import sites
from webapp.infra.errors import Invalid
from webapp.infra.text import texts
from webapp.infra.text.i18n import _, translate
from webapp.views.agents import choices
from webapp.views.agents.base import bp, destinations, get_agent
from webapp.views.common.flashes import redirect_success
from webapp.views.common.forms import read_form, redisplay
from webapp.web import form_state
from webapp.web.guards import needs
from webapp.web.htmx import redirect_page
from webapp.web.middleware import locale


class AgentForm(BaseModel):
    title: str = Field("", max_length=parse.MAX_TITLE)
    description: str = ""
    instructions: str = ""
    provider: str = ""
    model: str = ""
    tools: list[str] = []
    ask_first: list[str] = []
    plan_mode: bool = False
    approvers: list[str] = []
    suggestions: str = ""  # one on each line


@bp.get("/new-agent")
@needs(Right.WRITE_AGENTS)
def new() -> str:
    demo = providers.demo_is_default()
    return render_template("agents/new.html", starters=gallery.STARTERS, demo=demo, max_wish=drafts.MAX_DESCRIPTION)


@bp.post("/new-agent")
@needs(Right.WRITE_AGENTS)
@redisplay(new)
def draft() -> Any:
    text = drafts.make(g.actor, request.form.get("wish", ""), zone=locale.zone())
    return redirect_page(url_for(".review", draft=drafts.save(g.project.id, text)))


@bp.get("/new-agent/review")
@needs(Right.WRITE_AGENTS)
def review() -> str:
    start = starting_file()
    return _form_page(
        "agents/review.html", start or form.BLANK, lost=start is None, proposed=start not in (None, form.BLANK)
    )


@bp.post("/new-agent/review")
@needs(Right.WRITE_AGENTS)
@redisplay(review)
def create() -> Any:
    name, values = request.form.get("name", "").strip(), posted_values()
    if not name and not values.title:
        raise Invalid(_("Fill this in."), field="title")
    agent = form.create(g.actor, name, values, starting_file() or form.BLANK)
    return redirect_success(_("The agent is created."), url_for(".overview", name=agent.name))


@bp.get("/agents/<name>/settings")
@needs(Right.READ_AGENTS)
def edit(name: str) -> str:
    agent = get_agent(name)
    return _form_page("agents/edit.html", folders.get_file(agent.id, paths.MAIN, agent.version), agent)


@bp.post("/agents/<name>/settings")
@needs(Right.WRITE_AGENTS)
@redisplay(edit)
def save(name: str) -> Any:
    form.update(g.actor, name, posted_values())
    return redirect_success(_("The agent is saved."), url_for(".overview", name=name))


def starting_file() -> bytes | None:
    """The AGENT.md that a new agent's form begins with. None for a draft that is no longer kept."""
    if "draft" in request.args:
        return drafts.find(g.project.id, request.args["draft"])
    if not (starter := gallery.STARTERS.get(key := request.args.get("starter", ""))):
        return form.BLANK
    schedule = {
        "id": "",
        "cron": starter.cron,
        "zone": locale.zone(),
        "message": translate(starter.message),
        "workspace": "",
    }
    values = form.Values(translate(starter.title), translate(starter.description), starter.instructions)
    values.tools, values.schedules = list(starter.tools), [schedule] if starter.cron else []
    return form.apply(form.BLANK, values, form.free_name(g.project.id, key))


def _form_page(template: str, content: bytes, agent: Agent | None = None, **more: Any) -> str:
    name, values, known = form.declared_name(content), form.values_of(content), ProjectResources(g.project.id)
    profile = parse.parse_folder(name, {paths.MAIN: content}).profile
    edited = filter(_is_edited, filter(None, request.form.getlist("schedule_id")))  # someone may have removed it since
    if content == form.BLANK:
        values.tools = list(capabilities.BLANK_FORM_TOOLS)
    return render_template(
        template,
        agent=agent,
        name=name,
        values=values,
        profile=profile,
        known=known,
        capabilities=choices.capability_rows(known, profile),
        tool_groups=choices.tool_groups(known, values.tools + values.ask_first),
        approver_options=approvers.list_options(g.actor, values.approvers + request.form.getlist("approvers")),
        max_suggestions=people.MAX_SUGGESTIONS,
        schedule_rows={each: _row_prefix(each) for each in (*(entry["id"] for entry in values.schedules), *edited, "")},
        sites=_sites(profile),
        destinations=destinations(profile),
        **more,
    )


def _sites(profile: Profile) -> dict[str, bool]:
    return sites.named_in(g.project.id, sites.text_of(Agent(profile=dataclasses.asdict(profile))))


def posted_values() -> form.Values:
    sent: dict[str, Any] = {
        name: value.strip() if isinstance(value, str) else value for name, value in read_form(AgentForm)
    }
    values = form.Values(**sent | {"suggestions": sent["suggestions"].splitlines()})
    for schedule_id in request.form.getlist("schedule_id")[: timetable.MAX_SCHEDULES + 1]:
        prefix = _row_prefix(schedule_id)
        if f"{prefix}kept" not in request.form:
            values.removed_schedules.append(schedule_id)
        elif not schedule_id or _is_edited(schedule_id):
            typed = {key: texts.normalize_newlines(request.form.get(prefix + key, "")) for key in form.SCHEDULE_FIELDS}
            values.schedules.append({key: text.strip() for key, text in typed.items()} | {"id": schedule_id})
    return values


def _row_prefix(schedule_id: str) -> str:
    """A schedule's fields are named by its id, since its position changes when somebody adds or removes another."""
    return f"s{form_state.digest(schedule_id)}_" if schedule_id else "new_"


def _is_edited(schedule_id: str) -> bool:
    opened, names = form_state.posted(), (_row_prefix(schedule_id) + key for key in form.SCHEDULE_FIELDS)
    return any(form_state.digest(request.form.get(name, "")) != opened.digests.get(name) for name in names)
