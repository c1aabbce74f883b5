"""What an agent needs that is not there: this changes without the agent changing, so it is worked out when asked."""

from webapp.core import i18n
from webapp.core.agents.tables import Agent
from webapp.core.i18n import _
from webapp.core.mcp import catalogue
from webapp.core.providers import manage


class Surroundings:
    """Read once, however many agents are checked against it."""

    def __init__(self, project_id: str) -> None:
        self.providers = {provider.name: provider for provider in manage.listing()}
        self.default_provider = next(provider for provider in self.providers.values() if provider.is_default)
        self.servers = catalogue.usable(project_id)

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
        return found
