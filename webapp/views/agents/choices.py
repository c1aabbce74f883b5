"""What the agent form offers to tick: capabilities and single tools."""

from collections.abc import Collection
from typing import NamedTuple

from webapp.core.agents.profile import Profile
from webapp.core.authoring import capabilities
from webapp.core.authoring.warnings import ProjectResources
from webapp.infra.text.i18n import _


class ToolRow(NamedTuple):
    name: str
    label: str
    hint: str = ""
    always_asks: bool = False


class CapabilityRow(NamedTuple):
    label: str
    hint: str
    tools: list[str]  # empty if the form cannot switch it
    unavailable: list[ToolRow]


def tool_groups(known: ProjectResources, named: Collection[str]) -> dict[str, list[ToolRow]]:
    """A tool that is named but not installed has a row too, so that saving does not drop it."""
    groups: dict[str, list[ToolRow]] = {}
    for tool in known.tools:
        groups.setdefault(tool.group, []).append(ToolRow(tool.name, tool.label, tool.off, tool.ask_first))
    for each in known.mcp_tools:
        row = ToolRow(each.name, each.own_name, each.description[:200], each.ask_first)
        groups.setdefault(_("From %(server)s", server=each.server.name), []).append(row)
    listed = {row.name for rows in groups.values() for row in rows}
    if others := [ToolRow(name, name) for name in dict.fromkeys(named) if name not in listed]:
        groups[_("Also named in its file")] = others
    return groups


def capability_rows(known: ProjectResources, profile: Profile) -> list[CapabilityRow]:
    """The capabilities whose tools are installed, then one for each MCP server."""
    rows = []
    for capability in capabilities.ALL:
        if tools := [tool for tool in known.tools if tool.name in capability.tools]:
            off = [ToolRow(tool.name, tool.label, tool.off) for tool in tools if tool.off]
            rows.append(CapabilityRow(capability.label, capability.hint, [tool.name for tool in tools], off))
    listed = {name.casefold() for name in profile.mcp_servers}
    for server in known.servers:
        label = _("Use %(server)s", server=server.name)
        if server.name.casefold() in listed:  # it then has the server's tools even when none is ticked
            rows.append(CapabilityRow(label, _("Its AGENT.md turns this on. Change it on the Files tab."), [], []))
        elif names := [tool.name for tool in known.mcp_tools if tool.server.name == server.name]:
            rows.append(CapabilityRow(label, _("The tools of this connected service."), names, []))
    return rows
