"""The tools of MCP servers, under the names that models and AGENT.md know them by."""

import hashlib
import re
from collections.abc import Collection
from typing import Any, NamedTuple

from sqlalchemy import bindparam, select

from webapp.core.agents.profile import Profile
from webapp.core.tools.mcp.servers import McpServer, visible_in
from webapp.infra.db.query import Query

SEPARATOR = "__"
MAX_NAME = 64

_SERVERS = Query(
    lambda: (
        select(McpServer.__table__)
        .where(visible_in(bindparam("project_id")))
        .order_by(McpServer.project_id.is_not(None), McpServer.name)
    )
)


class McpTool(NamedTuple):
    name: str  # legal for every provider, and distinct across servers
    own_name: str
    description: str
    schema: dict[str, Any]
    read_only: bool
    ask_first: bool
    server: Any


def tool_name(server: str, tool: str) -> str:
    """`server__tool`. A name that had to be altered ends in a digest, so that it stays distinct."""
    head, tail = _prefix(server), re.sub(r"[^A-Za-z0-9_-]", "_", tool)
    if head == server + SEPARATOR and tail == tool and len(head + tail) <= MAX_NAME:
        return head + tail
    digest = hashlib.sha256(f"{server}\n{tool}".encode()).hexdigest()[:8]
    return f"{(head + tail)[: MAX_NAME - 9]}_{digest}"


def _prefix(server: str) -> str:
    words = "_".join(re.findall(r"[A-Za-z0-9-]+", server))
    return (words if words[:1].isalpha() else f"mcp{words}")[:32].rstrip("_") + SEPARATOR


def tools_of(server: Any) -> list[McpTool]:
    return [
        McpTool(
            tool_name(server.name, tool["name"]),
            tool["name"],
            tool["description"] or tool["name"],
            tool["schema"],
            tool["read_only"],
            not tool["read_only"] and tool["name"] not in server.trusted,
            server,
        )
        for tool in server.tools
    ]


def list_enabled_servers(project_id: str) -> list[Any]:
    """A project's own server hides a shared one of the same name, also while it is turned off."""
    by_name = {server.name.casefold(): server for server in _SERVERS.all(project_id=project_id)}
    return [server for server in by_name.values() if server.status != "off"]


def available(project_id: str) -> list[McpTool]:
    return [tool for server in list_enabled_servers(project_id) for tool in tools_of(server)]


def offered(project_id: str, profile: Profile, built_in: Collection[str] = ()) -> list[McpTool]:
    """Return the MCP tools that an agent may call.

    These are the ones named in `tools`, plus every tool of each server in `mcp_servers` from which `tools` names none.
    """
    full_names = [name for name in profile.tools if SEPARATOR in name]
    if not profile.mcp_servers and not full_names:
        return []
    named = {name.casefold() for name in profile.mcp_servers}
    found = []
    for server in list_enabled_servers(project_id):
        tools, is_listed = tools_of(server), server.name.casefold() in named
        own_names = set(profile.tools).difference(built_in) if is_listed else set()
        picked = [tool for tool in tools if tool.name in full_names or tool.own_name in own_names]
        # If the server has dropped a tool that the agent names, the agent must not gain all the others.
        names_any_tool = picked or any(name.startswith(_prefix(server.name)) for name in full_names)
        found += tools if is_listed and not names_any_tool else picked
    needs_approval = {name.casefold() for name in profile.ask_first}
    return [
        tool._replace(ask_first=True) if needs_approval & {tool.name.casefold(), tool.own_name.casefold()} else tool
        for tool in found
    ]
