from flask import Response, g

from webapp.api.policies import management_blueprint
from webapp.api.responses import ok
from webapp.core.accounts.access import Right
from webapp.core.tools import tool_list
from webapp.core.tools.mcp import catalogue
from webapp.web.guards import needs

bp = management_blueprint("tools_api")


@bp.get("/tools")
@needs(Right.READ_AGENTS)
def index() -> Response:
    tools: list[tool_list.BuiltIn | catalogue.McpTool] = [
        *tool_list.built_in(),
        *catalogue.available(g.actor.project_id),
    ]
    return ok(
        [
            {"name": tool.name, "description": tool.description, "readOnly": tool.read_only, "askFirst": tool.ask_first}
            for tool in tools
        ]
    )
