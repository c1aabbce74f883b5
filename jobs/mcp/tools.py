"""Gives an agent the tools of its MCP servers."""

import base64
import hashlib
import json
import mimetypes
from typing import Any

from jobs.mcp import links
from jobs.tools.base import TOOLS, Context, Result, Tool, guarded, source
from webapp.core import files
from webapp.core.tools.mcp import catalogue
from webapp.infra.errors import Upstream


@source
def mcp_tools(context: Context) -> list[Tool]:
    if context.public:
        return []
    return [_tool(found) for found in catalogue.offered(context.project_id, context.agent.profile, TOOLS)]


def _tool(found: catalogue.McpTool) -> Tool:
    def run(context: Context, arguments: dict[str, Any]) -> Result:
        with links.working(found.server) as link:
            try:
                answer = link.ask(lambda client: client.call_tool(found.own_name, arguments))
            except Upstream as problem:
                doubt = (
                    "" if found.read_only else " The call may still have had its effect: check before you repeat it."
                )
                return Result(problem.message + doubt, failed=True)
        made: list[str] = []
        parts = [_text_of(block, context, made) for block in answer.content]
        if not parts and answer.structured_content is not None:
            parts = [json.dumps(answer.structured_content, ensure_ascii=False)]
        return Result(link.connection.hide("\n".join(parts)) or "Done.", failed=answer.is_error, files=made)

    traits = (found.read_only, found.ask_first)
    return Tool(found.name, found.description, lambda: found.schema, guarded(found.name, run), *traits)


def _text_of(block: Any, context: Context, made: list[str]) -> str:
    """Pictures, sounds and other binary content become files in the working folder."""
    if block.type == "resource_link":
        return f"{block.name}: {block.uri}"
    content = block.resource if block.type == "resource" else block
    if hasattr(content, "text"):
        return str(content.text)
    try:
        data = base64.b64decode(content.blob if block.type == "resource" else content.data)
    except ValueError:
        return "[The server sent a file that cannot be decoded.]"
    path = f"mcp/{hashlib.sha256(data).hexdigest()[:12]}{mimetypes.guess_extension(content.mime_type or '') or '.bin'}"
    files.write(context.scope, path, data)
    made.append(path)
    return f"[Saved as {path}]"
