"""Warnings about what an agent needs and its project lacks. They are not stored, since the project changes."""

import re
from typing import Any

from webapp.core.accounts.access import Actor
from webapp.core.agents.tables import Agent
from webapp.core.notify import channels
from webapp.core.providers import EffectiveModel, Registry, manage
from webapp.core.schedules import firing
from webapp.core.tools import secrets, tool_list
from webapp.core.tools.mcp import catalogue
from webapp.infra.text import i18n
from webapp.infra.text.i18n import _

_QUOTED = r"[`\"'“「]([\w.-]{1,64})[`\"'”」]"
# How instructions name a notify channel: channel="ops", the channel `ops`, the “ops” channel, the ops-alerts channel.
_CHANNEL_NAME = re.compile(
    rf"(?:channel|渠道|チャネル|канал\w{{0,2}})[`\"]?\s?(?:[=:：为]|named|called)?\s?{_QUOTED}"
    rf"|{_QUOTED}\s?(?:notify |notification |通知)?(?:channel|渠道)"
    r"|channel(?: named| called|\s?[=:])?\s?((?a:\w{1,32}(?:[-_]\w{1,32}){1,5}))"
    r"|\b((?a:\w{1,32}(?:-\w{1,32}){1,5})) channel",
    re.IGNORECASE,
)


class ProjectResources:
    """A project's providers, tools and secrets, read once for any number of agents."""

    def __init__(self, project_id: str) -> None:
        self._project_id = project_id
        self.channels = {channel.name.casefold() for channel in channels.summaries(project_id)}
        self.providers = {provider.name: provider for provider in manage.list_all()}
        self._registry = Registry()
        self.default_provider = self._registry.default
        self.servers = catalogue.list_enabled_servers(project_id)
        self.tools = tool_list.built_in()
        self.mcp_tools = [tool for server in self.servers for tool in catalogue.tools_of(server)]
        self.secrets = {secret.name for secret in secrets.list_all(Actor.system(project_id))}

    def model_of(self, agent: Agent) -> EffectiveModel:
        return self._registry.effective_model(agent.provider, agent.profile["model"])

    def warnings(self, agent: Agent) -> list[str]:
        profile, found = agent.profile, [i18n.unpack(note) for note in agent.notes]
        for name in dict.fromkeys([agent.provider, *(fallback["provider"] for fallback in profile["fallbacks"])]):
            if name and name not in self.providers:
                found.append(
                    _("The provider “%(name)s” is not set up. Choose another, or ask an administrator.", name=name)
                )
        servers = {server.name.casefold() for server in self.servers}
        for name in profile["mcp_servers"]:
            if name.casefold() not in servers:
                found.append(_("The MCP server “%(name)s” is not set up. An administrator can add it.", name=name))
        for name in agent.secrets:
            if name not in self.secrets:
                found.append(_("The secret %(name)s is missing. An owner can add it on the Secrets page.", name=name))
        for tool in self.tools:
            if tool.off and tool.name in profile["tools"]:
                found.append(_("The tool “%(name)s” does not work yet. %(reason)s.", name=tool.label, reason=tool.off))
        for wanted in dict.fromkeys(filter(None, (entry["workspace"] for entry in profile["schedules"]))):
            if not firing.find_workspace(self._project_id, wanted):
                found.append(_("A schedule works in “%(name)s”, but there is no such workspace.", name=wanted[:100]))
        found += self._missing_channels(profile)
        return found + self._missing_tools(profile["tools"], {name.casefold() for name in profile["mcp_servers"]})

    def _missing_channels(self, profile: dict[str, Any]) -> list[str]:
        if "notify" not in profile["tools"]:
            return []
        text = "\n".join([profile["instructions"], *(entry["message"] for entry in profile["schedules"])])
        own = {target[key].casefold() for target in profile["notify_channels"] for key in ("name", "type")}
        named = dict.fromkeys("".join(groups) for groups in _CHANNEL_NAME.findall(text))
        return [
            _("It is told to notify “%(name)s”, but the project has no such channel. An owner can add it.", name=name)
            for name in named
            if name.casefold() not in self.channels | own
        ]

    def _missing_tools(self, wanted: list[str], servers: set[str]) -> list[str]:
        if not self.tools:  # no worker has started yet, so nothing is known about them
            return []
        installed = {tool.name for tool in self.tools} | {tool.name for tool in self.mcp_tools}
        installed |= {tool.own_name for tool in self.mcp_tools if tool.server.name.casefold() in servers}
        return [_("The tool “%(name)s” is not installed.", name=name) for name in wanted if name not in installed]
