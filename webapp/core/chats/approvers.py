"""Who may answer a plan. An agent that names approvers needs a yes from one of them, as its settings stand now."""

from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import Select, select

from webapp.core.accounts import users
from webapp.core.accounts.access import Actor, Right
from webapp.core.agents import roster
from webapp.core.agents.tables import Agent
from webapp.core.chats import tasks
from webapp.core.files.scopes import Scope
from webapp.infra.db import store
from webapp.infra.text.i18n import _


class Powers(NamedTuple):
    """What one actor may do with one plan."""

    may_approve: bool  # which includes correcting a call
    may_refuse: bool  # to reject, skip or ask for changes
    restriction: str = ""  # who can approve, if the agent names people and the actor is not among them


def powers(actor: Actor, agent_id: str, sender_id: int | None, scope: Scope) -> Powers:
    """Of an actor who sees the plan. Whoever may say yes may also say no."""
    steers = tasks.may_steer(actor, sender_id)
    # Whoever tries a draft may edit its approvers, and a new agent's draft is stored nowhere.
    if scope.is_trial or not (named := roster.get(actor.project_id, agent_id).profile.get("approvers")):
        return Powers(steers, steers)
    if _is_among(actor, named):
        return Powers(True, True)
    restriction = (
        _(
            "Only %(people)s can approve this, and nobody else sees a personal chat. Ask in a workspace instead.",
            people=", ".join(named),
        )
        if scope.owner_id
        else _("Only %(people)s can approve this.", people=", ".join(named))
    )
    return Powers(False, steers, restriction)


def agents_naming(actor: Actor, agent_ids: Select[str]) -> list[str]:
    """Those of these agents that name the actor as an approver."""
    agents = store.rows(select(Agent.id, Agent.profile).where(Agent.id.in_(agent_ids)))
    return [agent.id for agent in agents if _is_among(actor, agent.profile.get("approvers", ()))]


def _is_among(actor: Actor, named: Iterable[str]) -> bool:
    if not (named and actor.user_id and actor.can(Right.CHAT)):
        return False
    return users.get(actor.user_id).email in named
