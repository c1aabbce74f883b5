"""Setting the limits, which only administrators may do, and showing how much of them is used."""

from typing import NamedTuple

from sqlalchemy import Select, and_, delete, select

from webapp.core.accounts import audit, projects
from webapp.core.accounts.access import Actor, Right
from webapp.core.agents import roster
from webapp.core.agents.tables import Agent
from webapp.core.providers import Registry
from webapp.core.usage import prices
from webapp.core.usage.limits import DEFAULT_TASK_TOKENS, first_day_of_month, spent_of_budget
from webapp.core.usage.tables import NO_AGENT, Budget
from webapp.infra.db import store
from webapp.infra.errors import Invalid
from webapp.infra.text import amounts
from webapp.infra.text.i18n import _


class BudgetStatus(NamedTuple):
    agent: str | None  # its name; None is the whole project
    monthly: float
    spent: float


def list_statuses(project_id: str) -> list[BudgetStatus]:
    """This month's budgets, the project's own first."""
    budgets = (
        select(Agent.name, Budget.monthly, spent_of_budget())
        .select_from(Budget)
        .outerjoin(Agent, and_(Agent.id == Budget.agent_id, Agent.archived_at.is_(None)))
        .where(Budget.project_id == project_id, Budget.monthly.is_not(None))
        .where((Budget.agent_id == NO_AGENT) | Agent.id.is_not(None))
        .order_by(Agent.name.nulls_first())
    )
    return list(map(BudgetStatus._make, store.rows(budgets.params(since=first_day_of_month()))))


def task_tokens(project_id: str) -> int:
    """The cap on one task's tokens, or 0 for none."""
    cap = store.first(select(Budget.task_tokens).filter_by(project_id=project_id, agent_id=NO_AGENT))
    return DEFAULT_TASK_TOKENS if cap is None else cap


def set_for_project(actor: Actor, monthly: float | None, task_tokens: int | None) -> None:
    actor.require(Right.WRITE_SYSTEM)
    with store.transaction():
        old = store.find(Budget, (actor.project_id, NO_AGENT)) or Budget()
        if monthly not in (None, old.monthly):
            _require_prices(roster.select_all(actor.project_id), "monthly")
        _put(actor, NO_AGENT, monthly=monthly, task_tokens=task_tokens)
        cap = audit.differences((_("Most tokens for one task"), old.task_tokens, task_tokens))
        audit.record(actor, "budget.changed", projects.get(actor.project_id).name, _change_of(old, monthly) + cap)


def set_for_agent(actor: Actor, name: str, monthly: float | None) -> None:
    """None takes the agent's budget away."""
    actor.require(Right.WRITE_SYSTEM)
    agent = roster.get_teammate_by_name(actor.project_id, name)
    with store.transaction():
        old = store.find(Budget, (actor.project_id, agent.id)) or Budget()
        if monthly is None:
            store.execute(delete(Budget).filter_by(project_id=actor.project_id, agent_id=agent.id))
        else:
            _require_prices(roster.select_all(actor.project_id).filter_by(id=agent.id), "agent_monthly")
            _put(actor, agent.id, monthly=monthly)
        audit.record(actor, "budget.changed", name, _change_of(old, monthly))


def _change_of(old: Budget, monthly: float | None) -> list[str]:
    return audit.differences((_("Monthly budget"), amounts.dollars(old.monthly), amounts.dollars(monthly)))


def _require_prices(agents: Select[Agent], field: str) -> None:
    """A budget counts cost, so it would never stop a model that has no price."""
    registry = Registry()
    models = {registry.effective_model(agent.provider, agent.profile["model"]) for agent in store.scalars(agents)}
    priceable = (each for each in models if each.provider in prices.providers() and each.model)
    if unpriced := sorted(each.model for each in priceable if not prices.find_current(*each)):
        message = _(
            "A budget cannot apply until these models have a price: %(models)s.", models=", ".join(unpriced[:5])
        )
        raise Invalid(message, field=field)


def _put(actor: Actor, agent_id: str, **limits: float | None) -> None:
    new = store.upsert(Budget).values(project_id=actor.project_id, agent_id=agent_id, **limits)
    store.execute(new.on_conflict_do_update(index_elements=["project_id", "agent_id"], set_=limits))
