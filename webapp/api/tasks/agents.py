"""The tasks API's list of agents."""

import math
from typing import Any, Literal

from flask import Response, g
from pydantic import BaseModel, Field
from typing_extensions import TypedDict

from webapp.actions.base import Limit, PageNumber
from webapp.api import policies
from webapp.api.inputs import read_query
from webapp.api.responses import ok
from webapp.core import providers
from webapp.core.accounts.access import Right
from webapp.core.agents import roster
from webapp.core.agents.tables import Agent
from webapp.core.chats import tasks
from webapp.infra import clock
from webapp.infra.text.i18n import _, translate
from webapp.web.guards import needs
from webapp.web.policy import PolicyBlueprint

bp = PolicyBlueprint("agent_list", policies.WITH_TOKEN, "/api/projects/<project_id>")


class AgentQuery(BaseModel):
    page: PageNumber = 1
    limit: Limit = 20
    status: Literal["active", "idle", "working"] | None = Field(None, description="`active` is all that can run.")
    search: str = Field("", max_length=200, description="A part of a name, title or description.")


class AgentView(TypedDict):
    id: str
    name: str
    title: str
    avatar: None
    role: str
    is_system: bool
    model: dict[str, str]
    status: str
    status_text: str
    device: None
    self_reflect: bool
    plan_mode_enabled: bool
    stats: dict[str, Any]
    skill_count: int
    created_at: str | None
    updated_at: str | None


class Pagination(TypedDict):
    page: int
    limit: int
    total: int
    total_pages: int
    has_more: bool


class AgentPage(TypedDict):
    agents: list[AgentView]
    user_role: str
    pagination: Pagination


@bp.get("/agents")
@needs(Right.READ_AGENTS)
def list_agents() -> Response:
    """List agents

    An agent's `id` names its channel, `agent:{id}`.
    """
    form, project_id = read_query(AgentQuery), g.actor.project_id
    busy, registry = tasks.busy_agents(project_id), providers.Registry()
    only = {"working": [Agent.id.in_(busy)], "idle": [Agent.id.not_in(busy)]}.get(form.status or "", [])
    rows, total = roster.search(project_id, form.search, (form.page - 1) * form.limit, form.limit, only=only)
    pages = math.ceil(total / form.limit)
    paging: Pagination = {
        "page": form.page,
        "limit": form.limit,
        "total": total,
        "total_pages": pages,
        "has_more": form.page < pages,
    }
    agents = [_view(agent, agent.id in busy, registry) for agent in rows]
    return ok(AgentPage(agents=agents, user_role=g.actor.role, pagination=paging), _("Here are the agents."))


def _view(agent: Agent, working: bool, registry: providers.Registry) -> AgentView:
    profile = roster.as_teammate(agent).profile
    provider, model = registry.effective_model(profile.provider, profile.model)
    return {
        "id": agent.id,
        "name": agent.name,
        "title": agent.title or agent.name,
        "avatar": None,
        "role": "member",
        "is_system": False,
        "model": {"id": f"{provider}/{model}", "name": model},
        "status": "working" if working else "idle",
        "status_text": translate(_("At work") if working else _("Waiting for a task")),
        "device": None,
        "self_reflect": False,
        "plan_mode_enabled": profile.plan_mode,
        "stats": {},
        "skill_count": len(profile.skills),
        "created_at": clock.iso(agent.created_at),
        "updated_at": clock.iso(agent.updated_at),
    }
