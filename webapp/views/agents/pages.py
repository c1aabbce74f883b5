"""The list of agents, and each agent's overview and chat."""

from typing import Any

from flask import g, render_template, request, url_for

from webapp.core.accounts.access import Right
from webapp.core.agents import folders, roster
from webapp.core.authoring.warnings import ProjectResources
from webapp.core.chats import tasks
from webapp.core.notify import kinds
from webapp.core.schedules import registry
from webapp.core.schedules.tables import Schedule
from webapp.core.workspaces import sessions
from webapp.infra.db import paging, store
from webapp.infra.text.i18n import _
from webapp.views import chats
from webapp.views.agents.base import bp, destinations, get_agent
from webapp.views.common.flashes import redirect_success
from webapp.views.common.forms import page_number
from webapp.web.guards import needs
from webapp.web.htmx import redirect_page


@bp.get("/agents")
@needs(Right.READ_AGENTS)
def index() -> str:
    archived, number = "archived" in request.args, min(max(page_number(), 1), 10_000)
    offset = (number - 1) * paging.SIZE
    agents, total = roster.search(g.project.id, request.args.get("q", ""), offset, paging.SIZE, archived=archived)
    undo = roster.get(g.project.id, request.args["undo"]) if "undo" in request.args else None
    return render_template(
        "agents/index.html",
        agents=agents,
        total=total,
        number=number,
        has_more=offset + len(agents) < total,
        archived=archived,
        undo=undo if undo and undo.archived_at else None,
        warnings=ProjectResources(g.project.id).warnings,
        busy=tasks.busy_agents(g.project.id),
    )


@bp.get("/agents/<name>")
@needs(Right.READ_AGENTS)
def overview(name: str) -> str:
    agent, known = get_agent(name), ProjectResources(g.project.id)
    return render_template(
        "agents/overview.html",
        agent=agent,
        warnings=known.warnings(agent),
        model=known.model_of(agent),
        labels={tool.name: tool.label for tool in known.tools},
        schedules=store.scalars(registry.select_all(g.project.id).where(Schedule.agent_id == agent.id)),
        destinations=destinations(roster.as_teammate(agent).profile),
        notify_kinds=kinds.available(),
    )


@bp.get("/agents/<name>/console")
@needs(Right.READ_AGENTS)
def console(name: str) -> str:
    agent = get_agent(name)
    return render_template("agents/console.html", agent=agent, chat=chats.show(sessions.console_of(agent)))


@bp.post("/agents/<name>/archive")
@needs(Right.WRITE_AGENTS)
def archive(name: str) -> Any:
    return redirect_page(url_for(".index", undo=folders.archive(g.actor, name).id))


@bp.post("/agent-archive/<agent_id>/restore")
@needs(Right.WRITE_AGENTS)
def unarchive(agent_id: str) -> Any:
    agent = folders.unarchive(g.actor, agent_id)
    return redirect_success(_("The agent is back."), url_for(".overview", name=agent.name))
