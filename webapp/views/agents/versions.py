"""An agent's Versions tab."""

from typing import Any

from flask import g, render_template, request, url_for

from webapp.core.accounts.access import Right
from webapp.core.agents import folders, parse, paths, versions
from webapp.core.schedules import registry
from webapp.infra.process import threads
from webapp.infra.text.i18n import _
from webapp.views.agents.base import get_agent, posted_version
from webapp.views.common.blueprints import project_blueprint
from webapp.views.common.flashes import redirect_success
from webapp.views.common.forms import page_number
from webapp.web.guards import needs

bp = project_blueprint("agent_versions")


@bp.get("/agents/<name>/versions")
@needs(Right.READ_AGENTS)
def index(name: str) -> str:
    agent = get_agent(name)
    shown = min(max(request.args.get("number", agent.version, int), 1), agent.version)
    main = {paths.MAIN: folders.get_file(agent.id, paths.MAIN, shown)}
    return render_template(
        "agents/versions.html",
        agent=agent,
        page=versions.history(agent, page_number()),
        shown=shown,
        changed=versions.changes(agent, shown - 1, shown),
        undone=versions.changes(agent, agent.version, shown),
        stopped=registry.list_left_out(agent, threads.run(parse.parse_folder, name, main).profile.schedules),
    )


@bp.post("/agents/<name>/versions/<int(max=1000000000):number>/restore")
@needs(Right.WRITE_AGENTS)
def restore(name: str, number: int) -> Any:
    versions.restore(g.actor, name, number, seen=posted_version())
    said = _("Version %(number)s is restored. What it replaced is still in the list.", number=number)
    return redirect_success(said, url_for(".index", name=name))
