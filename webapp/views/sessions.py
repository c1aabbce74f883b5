"""Browsing sessions. An id may hold any character, so it goes in the query."""

from typing import Any

from flask import g, render_template, request, url_for

from webapp.core.accounts.access import Right
from webapp.core.agents import roster
from webapp.core.workspaces import sessions
from webapp.infra.db import paging
from webapp.infra.text.i18n import _
from webapp.views import activity, chats
from webapp.views.common.blueprints import project_blueprint
from webapp.views.common.flashes import redirect_success
from webapp.views.common.forms import page_number
from webapp.web.guards import needs

bp = project_blueprint("sessions")


@bp.get("/sessions")
@needs(Right.WRITE_AGENTS)
def index() -> str:
    archived, (only, area) = bool(request.args.get("archived")), activity.read_filter()
    page = paging.page(sessions.select_matching(g.actor, only, archived=archived), page_number())
    return render_template("sessions/index.html", page=page, archived=archived, **area)


@bp.get("/sessions/history")
@needs(Right.WRITE_AGENTS)
def show() -> str:
    sessions.require_reader(g.actor)
    session = sessions.get(g.project.id, request.args.get("id", ""))
    agent = roster.get(g.project.id, session.agent_id)
    chat = chats.show(session.ref, composer=False)
    return render_template("sessions/show.html", shown=session, agent=agent, chat=chat)


@bp.post("/sessions/archive")
@needs(Right.WRITE_AGENTS)
def archive() -> Any:
    session_id, archived = request.args.get("id", ""), "archived" in request.form
    sessions.set_archived(g.actor, session_id, archived)
    said = _("The session is archived.") if archived else _("The session is active again.")
    return redirect_success(said, url_for(".show", id=session_id))
