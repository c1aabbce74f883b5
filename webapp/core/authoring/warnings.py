"""What an agent needs that is not there: this changes without the agent changing, so it is worked out when asked."""

from webapp.core.accounts.access import Actor
from webapp.core.agents.tables import Agent
from webapp.core.providers import manage
from webapp.core.tools import secrets, tool_list
from webapp.core.tools.mcp import catalogue
from webapp.infra.text import i18n
from webapp.infra.text.i18n import _


class ProjectResources:
    """Read once, however many agents are checked against it."""

    def __init__(self, project_id: str) -> None:
        self.providers = {provider.name: provider for provider in manage.list_all()}
        self.default_provider = next(provider for provider in self.providers.values() if provider.is_default)
        self.servers = catalogue.usable(project_id)
        self.tools = tool_list.built_in()
        self.mcp_tools = [tool for server in self.servers for tool in catalogue.tools_of(server)]
        self.secrets = {secret.name for secret in secrets.list_all(Actor.system(project_id))}

    def model_of(self, agent: Agent) -> tuple[str, str | None]:
        """The provider and the model that a run would use now."""
        name = agent.provider or self.default_provider.name
        return name, agent.profile["model"] or (self.providers[name].default_model if name in self.providers else None)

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
        return found + self._about_tools(profile["tools"], {name.casefold() for name in profile["mcp_servers"]})

    def _about_tools(self, wanted: list[str], servers: set[str]) -> list[str]:
        if not self.tools:  # no worker has started yet, so nothing is known about them
            return []
        installed = {tool.name for tool in self.tools} | {tool.name for tool in self.mcp_tools}
        installed |= {tool.own_name for tool in self.mcp_tools if tool.server.name.casefold() in servers}
        return [_("The tool “%(name)s” is not installed.", name=name) for name in wanted if name not in installed]
