"""The installation's search service."""

from typing import Any

from flask import g, render_template, url_for
from pydantic import BaseModel

from webapp.core.tools import web_search
from webapp.infra.errors import Problem
from webapp.infra.redis import job_queue
from webapp.infra.text.i18n import _
from webapp.views.common.blueprints import admin_blueprint
from webapp.views.common.flashes import redirect_success
from webapp.views.common.forms import read_form, redisplay

bp = admin_blueprint("web_search")


class ServiceForm(BaseModel):
    kind: web_search.Kind
    address: str = ""
    key: str = ""


class TrialForm(BaseModel):
    query: str


@bp.get("/search")
def index() -> str:
    return render_template("web_search/index.html", service=web_search.find_service())


@bp.post("/search")
@redisplay(index)
def save() -> Any:
    form = read_form(ServiceForm)
    if form.kind == "brave":
        web_search.use_brave(g.actor, form.key)
    else:
        web_search.use_searxng(g.actor, form.address)
    return redirect_success(_("Web search is on. Try a search to see that it works."), url_for(".index"))


@bp.post("/search/off")
def turn_off() -> Any:
    web_search.turn_off(g.actor)
    return redirect_success(_("Web search is off."), url_for(".index"))


@bp.post("/search/try")
def try_out() -> str:
    try:
        hits = job_queue.call("web_search.results", query=read_form(TrialForm).query[:400])
    except Problem as problem:
        return render_template("web_search/_trial.html", problem=problem.message)
    return render_template("web_search/_trial.html", hits=hits)
