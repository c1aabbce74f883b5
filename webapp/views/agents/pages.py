"""The list of agents, and each agent's overview and chat."""

from typing import Any

from flask import g, render_template, request, url_for

from webapp.core import paging, sessions, store, tasks
from webapp.core.access import Right
from webapp.core.agents import folders, roster
from webapp.core.agents.attention import Surroundings
from webapp.core.i18n import _
from webapp.core.notify import kinds
from webapp.core.schedules import registry
from webapp.core.schedules.tables import Schedule
from webapp.views import chats
from webapp.views.agents.base import agent_named, bp, destinations
from webapp.views.base import done, go, needs, page_number


@bp.get("/agents")
@needs(Right.READ_AGENTS)
def index() -> str:
    archived, number = "archived" in request.args, min(max(page_number(), 1), 10_000)
    offset = (number - 1) * paging.SIZE
    agents, total = roster.search(g.project.id, request.args.get("q", ""), offset, paging.SIZE, archived=archived)
    undo = roster.by_id(g.project.id, request.args["undo"]) if "undo" in request.args else None
    return render_template(
        "agents/index.html",
        agents=agents,
        total=total,
        number=number,
        has_more=offset + len(agents) < total,
        archived=archived,
        undo=undo if undo and undo.archived_at else None,
        warnings=Surroundings(g.project.id).warnings,
        busy=tasks.busy_agents(g.project.id),
    )


@bp.get("/agents/<name>")
@needs(Right.READ_AGENTS)
def overview(name: str) -> str:
    agent, known = agent_named(name), Surroundings(g.project.id)
    return render_template(
        "agents/overview.html",
        agent=agent,
        warnings=known.warnings(agent),
        model=known.model_of(agent),
        labels={tool.name: tool.label for tool in known.tools},
        schedules=store.find(registry.listing(g.project.id).where(Schedule.agent_id == agent.id)),
        destinations=destinations(roster.teammate(agent).profile),
        notify_kinds=kinds.available(),
    )


@bp.get("/agents/<name>/console")
@needs(Right.READ_AGENTS)
def console(name: str) -> str:
    agent = agent_named(name)
    return render_template("agents/console.html", agent=agent, chat=chats.show(sessions.console(g.project.id, agent)))


@bp.post("/agents/<name>/archive")
@needs(Right.WRITE_AGENTS)
def archive(name: str) -> Any:
    return go(url_for(".index", undo=folders.archive(g.actor, name).id))


@bp.post("/agent-archive/<agent_id>/restore")
@needs(Right.WRITE_AGENTS)
def unarchive(agent_id: str) -> Any:
    agent = folders.unarchive(g.actor, agent_id)
    return done(_("The agent is back."), url_for(".overview", name=agent.name))
