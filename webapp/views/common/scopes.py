"""The owner of the files or the memory on a page: a workspace, or an agent."""

import re
from typing import Any

from flask import g

from webapp.core.agents import roster
from webapp.core.agents.tables import Agent
from webapp.core.files.scopes import Scope
from webapp.core.workspaces import workspaces
from webapp.infra.db import store
from webapp.infra.db.columns import UUID_PATTERN
from webapp.infra.errors import NotFound
from webapp.infra.text.i18n import _

_NAME = re.compile(f"workspace-({UUID_PATTERN})|agent-({UUID_PATTERN})(?:-[0-9a-f]{{24}})?")


def resolve(name: str) -> tuple[Scope, dict[str, Any]]:
    """The scope of this name, and what workspaces/owned.html needs to head its page."""
    if not (match := _NAME.fullmatch(name := name.lower())):
        raise NotFound(_("There is no such workspace."))
    scope = Scope(g.project.id, name)
    if match[1]:
        return scope, {"scope": name, "workspace": workspaces.get(g.actor, match[1])}
    agent = store.find(Agent, match[2])
    if not agent or agent.project_id != g.project.id:
        raise roster.not_found()
    return scope, {"scope": name, "agent": agent}
