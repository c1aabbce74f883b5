"""What a project's agents may reach, and their requests for more."""

from typing import Any

from flask import g, render_template, url_for
from htmx_flask import request
from pydantic import BaseModel

from webapp.core.accounts.access import Right
from webapp.core.agents import roster
from webapp.core.inbox import access_requests
from webapp.core.tools import sites, whitelist
from webapp.core.tools.whitelist import Category
from webapp.core.workspaces import resumption
from webapp.infra.db import options
from webapp.infra.process.config import settings
from webapp.infra.text.i18n import _
from webapp.views.common.blueprints import project_blueprint
from webapp.views.common.flashes import redirect_success
from webapp.views.common.forms import read_form, redisplay
from webapp.web.guards import needs
from webapp.web.htmx import redirect_page, wants_partial

bp = project_blueprint("whitelist")


class EntryForm(BaseModel):
    value: str
    shared: bool = False


class AnswerForm(BaseModel):
    allow: bool


@bp.get("/whitelist", defaults={"kind": Category.HTTP.value})
@bp.get("/whitelist/<any(shell, file):kind>")
@needs(Right.READ_AGENTS)
def index(kind: str) -> str:
    return render_template(
        "whitelist/index.html",
        kind=kind,
        entries=whitelist.entries(g.project.id, Category(kind)),
        requests=access_requests.list_waiting(g.actor),
        sandbox=options.get("sandbox"),
        limits=settings(),
    )


@bp.post("/whitelist", defaults={"kind": Category.HTTP.value})
@bp.post("/whitelist/<any(shell, file):kind>")
@needs(Right.WRITE_SYSTEM)
@redisplay(index)
def add(kind: str) -> Any:
    form = read_form(EntryForm)
    changed = whitelist.add_typed(g.actor, Category(kind), form.value, shared=form.shared)
    return redirect_success(
        _("It is allowed now.") if changed else _("That was allowed already."), url_for(".index", kind=kind)
    )


@bp.post("/whitelist/<any(http, shell, file):kind>/remove")
@needs(Right.WRITE_SYSTEM)
def remove(kind: str) -> Any:
    whitelist.remove(g.actor, Category(kind), read_form(EntryForm).value)
    return redirect_success(_("It is no longer allowed."), url_for(".index", kind=kind))


@bp.get("/requests")
@needs(Right.READ)
def asked() -> Any:
    """The requests of one tool call, as a part of the chat."""
    if not request.htmx:
        return redirect_page(url_for(".index"))
    requests = access_requests.list_by_ids(g.actor, request.args.getlist("id"))
    return render_template("whitelist/_requests.html", requests=requests)


@bp.get("/requests/<request_id>")
@needs(Right.READ)
def show_request(request_id: str) -> str:
    return render_template("whitelist/request.html", requests=[access_requests.get(g.actor, request_id)])


@bp.post("/requests/<request_id>")
@needs(Right.WRITE_SYSTEM)
def answer(request_id: str) -> Any:
    answered = access_requests.answer(g.actor, request_id, allow=read_form(AnswerForm).allow)
    resumption.resume_due(g.project.id)
    if wants_partial():
        return render_template("whitelist/_requests.html", requests=[answered])
    return redirect_page(url_for(".show_request", request_id=request_id))


@bp.post("/whitelist/agents/<name>")
@needs(Right.WRITE_SYSTEM)
def allow_site(name: str) -> Any:
    agent = roster.get_by_name(g.project.id, name)
    for site in sites.with_and_without_www(whitelist.normalize(Category.HTTP, read_form(EntryForm).value)):
        whitelist.add(g.actor, Category.HTTP, site)
    if wants_partial():
        return render_template("whitelist/_sites.html", agent_name=agent.name)
    return redirect_success(
        _("It is allowed now."), url_for("agents.overview", project_id=g.project.id, name=agent.name)
    )


@bp.app_template_global()
def outcomes_of(asked: access_requests.AccessRequest) -> tuple[list[resumption.Outcome], bool]:
    return resumption.list_outcomes(g.actor, asked)


@bp.app_template_global()
def hidden_calls(requests: list[access_requests.AccessRequest]) -> set[str]:
    return access_requests.hidden_calls(g.actor, requests)


@bp.app_template_global()
def sites_of(agent_name: str) -> dict[str, bool]:
    agent = roster.find_by_name(g.project.id, agent_name)
    return sites.named_in(g.project.id, sites.text_of(agent)) if agent else {}
