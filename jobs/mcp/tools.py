"""Gives an agent the tools of its MCP servers."""

import base64
import contextlib
import hashlib
import mimetypes
from typing import Any

from jobs.mcp import pool, schemas
from jobs.tools.base import TOOLS, Context, Result, Tool, guarded, source
from webapp.core import files
from webapp.core.tools.mcp import catalogue
from webapp.infra import exact_json
from webapp.infra.errors import Upstream


@source
def mcp_tools(context: Context) -> list[Tool]:
    if context.public:
        return []
    return [_to_tool(mcp_tool) for mcp_tool in catalogue.offered(context.project_id, context.agent.profile, TOOLS)]


def _to_tool(mcp_tool: catalogue.McpTool) -> Tool:
    def run(context: Context, arguments: dict[str, Any]) -> Result:
        with pool.acquire(mcp_tool.server) as session:
            try:
                response = session.call(lambda client: client.call_tool(mcp_tool.own_name, arguments))
            except Upstream as problem:
                warning = (
                    "" if mcp_tool.read_only else " The call may still have had its effect: check before you repeat it."
                )
                return Result(problem.message + warning, failed=True)
        saved_paths: list[str] = []
        parts = [_block_to_text(block, context, saved_paths) for block in response.content]
        if response.structured_content is not None and not _is_repeated(response.structured_content, parts):
            parts.append(exact_json.dumps(response.structured_content))
        text = session.connection.hide("\n".join(parts))
        return Result(text or "Done.", failed=response.is_error, files=saved_paths)

    traits = (mcp_tool.read_only, mcp_tool.ask_first)
    return Tool(
        mcp_tool.name,
        mcp_tool.description,
        lambda: schemas.portable(mcp_tool.schema),
        guarded(mcp_tool.name, run),
        *traits,
    )


def _is_repeated(data: Any, parts: list[str]) -> bool:
    """Many servers send their data twice: as JSON in the text too, or with the text wrapped in `result`."""

    def parsed(part: str) -> Any:
        with contextlib.suppress(ValueError):
            return exact_json.loads(part)
        return part

    values = list(map(parsed, parts))
    forms = [*parts, *values, parts, values] if parts else []
    return any(data in (form, {"result": form}) for form in forms)


def _block_to_text(block: Any, context: Context, saved_paths: list[str]) -> str:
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
    saved_paths.append(path)
    return f"[Saved as {path}]"
