"""What the pages of agents share."""

from flask import Flask, g, request

from webapp.core.agents import roster, versions
from webapp.core.agents.profile import Profile
from webapp.core.agents.tables import Agent
from webapp.core.authoring import memory_file
from webapp.core.notify import channels
from webapp.views.common.base import project_blueprint

bp = project_blueprint("agents")


def agent_named(name: str) -> Agent:
    return roster.get_by_name(g.project.id, name)


def seen() -> int | None:
    """The version that the posted form was filled from."""
    return request.form.get("seen", type=int)


def missed(agent: Agent) -> list[versions.Change]:
    """What others have saved since the posted form was opened."""
    since = seen() or 0
    return versions.changes(agent, since, agent.version) if 0 < since < agent.version else []


def destinations(profile: Profile) -> list[str] | None:
    """Where an agent's notices would go: the channels that it names, or else the first. None if it sends none."""
    if "notify" not in profile.tools:
        return None
    text = "\n".join([profile.instructions, *(schedule["message"] for schedule in profile.schedules)]).casefold()
    known = [channel.name for channel in channels.summaries(g.project.id)]
    own = [target["name"] or target["type"] for target in profile.notify_channels]
    return [name for name in known if name.casefold() in text] or (own + known)[:1]


def init_app(app: Flask) -> None:
    app.jinja_env.globals["agent_scope"] = lambda agent: memory_file.scope_of(agent).name
