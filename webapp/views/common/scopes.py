"""The owner of the files or the memory on a page: a workspace, an agent, a personal chat, or the reader."""

import re
from typing import Any

from flask import g

from webapp.core.agents import roster
from webapp.core.chats import audience, personal
from webapp.core.files.scopes import Scope
from webapp.core.workspaces import workspaces
from webapp.infra.db.columns import UUID_PATTERN
from webapp.infra.errors import NotFound
from webapp.infra.text.i18n import _

_NAME = re.compile(
    f"workspace-(?P<workspace>{UUID_PATTERN})|agent-(?P<agent>{UUID_PATTERN})(?:-[0-9a-f]{{24}})?"
    f"|(?:chat|trial)-[0-9]{{1,18}}-(?P<chat>{UUID_PATTERN})|person-[0-9]{{1,18}}"
)


def resolve(name: str, *, to_change: bool = False) -> tuple[Scope, dict[str, Any]]:
    """The scope of this name, and what workspaces/owned.html needs to head its page."""
    scope = Scope(g.project.id, name.lower())
    if not (match := _NAME.fullmatch(scope.name)) or not audience.may_see(g.actor, scope):
        raise NotFound(_("There is no such workspace."))
    if to_change:
        g.actor.require(audience.right_to_change(scope))
    return scope, {"scope": scope.name, **_owner(match, scope)}


def _owner(match: re.Match[str], scope: Scope) -> dict[str, Any]:
    if match["workspace"]:
        return {"workspace": workspaces.get(g.actor, match["workspace"])}
    if match["agent"]:
        return {"agent": roster.get(g.project.id, match["agent"])}
    chat = personal.get(g.actor, match["chat"]) if match["chat"] else None
    if scope != (chat.channel.scope if chat else Scope.person(g.project.id, g.actor.user_id)):
        raise NotFound(_("There is no such chat."))
    return {"own_chat": chat}


def may_change(name: str) -> bool:
    return bool(g.actor.can(audience.right_to_change(Scope(g.project.id, name))))
