"""The tools that a project's agents can be given."""

import itertools

from flask import g, render_template

from webapp.core.accounts.access import Right
from webapp.core.tools import tool_list
from webapp.core.tools.mcp import catalogue
from webapp.views.common.blueprints import project_blueprint
from webapp.web.guards import needs

bp = project_blueprint("tools")


@bp.get("/tools")
@needs(Right.READ_AGENTS)
def index() -> str:
    groups = [(group, list(tools)) for group, tools in itertools.groupby(tool_list.built_in(), lambda tool: tool.group)]
    return render_template("tools/index.html", groups=groups, connected=catalogue.available(g.project.id))
