"""What the pages of agents share."""

from flask import g, request

from webapp.core.agents import roster, versions
from webapp.core.agents.profile import Profile
from webapp.core.agents.tables import Agent
from webapp.core.authoring import memory_file
from webapp.core.notify import channels
from webapp.views.common.blueprints import project_blueprint

bp = project_blueprint("agents")


def get_agent(name: str) -> Agent:
    return roster.get_by_name(g.project.id, name)


def posted_version() -> int | None:
    """The version that the posted form was filled from."""
    return request.form.get("seen", type=int)


def changes_since_posted(agent: Agent) -> list[versions.Change]:
    """What others have saved since the posted form was opened."""
    since = posted_version() or 0
    return versions.changes(agent, since, agent.version) if 0 < since < agent.version else []


def destinations(profile: Profile) -> list[str] | None:
    """Where an agent's notices would go: the channels that it names, or else the first. None if it sends none."""
    if "notify" not in profile.tools:
        return None
    text = "\n".join([profile.instructions, *(schedule["message"] for schedule in profile.schedules)]).casefold()
    known = [channel.name for channel in channels.summaries(g.project.id)]
    own = [target["name"] or target["type"] for target in profile.notify_channels]
    return [name for name in known if name.casefold() in text] or (own + known)[:1]


@bp.app_template_global()
def agent_scope(agent: Agent) -> str:
    return memory_file.scope_of(agent).name
