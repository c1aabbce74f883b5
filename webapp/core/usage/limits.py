"""The limits that are checked before each model call."""

from typing import Any

from sqlalchemy import bindparam, case, func, or_, select, type_coerce
from sqlalchemy.types import NullType

from webapp.core.usage.tables import (
    NO_AGENT,
    AgentDayTotal,
    Budget,
    DayTotal,
    Price,
    UsageTable,
    cost_of,
    price_join_condition,
)
from webapp.infra import clock
from webapp.infra.db.query import Query
from webapp.infra.errors import TooMany
from webapp.infra.text import amounts
from webapp.infra.text.i18n import _

DEFAULT_TASK_TOKENS = 1_000_000


def first_day_of_month() -> int:
    now = clock.now()
    return now // clock.DAY - clock.to_datetime(now).day + 1


def spent_of_budget() -> Any:
    """Return a column expression for each budget's spending since the day in the bound parameter `since`."""
    of_agent = _spent(AgentDayTotal, AgentDayTotal.agent_id == Budget.agent_id)
    spent = case((Budget.monthly.is_(None), 0.0), (Budget.agent_id == NO_AGENT, _spent(DayTotal)), else_=of_agent)
    return spent.label("spent")


def _spent(totals: UsageTable, *conditions: Any) -> Any:
    cost = select(func.coalesce(func.sum(cost_of(totals)), 0.0)).join_from(totals, Price, price_join_condition(totals))
    within = (totals.project_id == Budget.project_id, totals.day >= bindparam("since"))
    return cost.where(*within, *conditions).scalar_subquery()


def _untyped(column: Any) -> Any:
    """Skip SQLAlchemy's float conversion, which needs a PostgreSQL type code that `Query` does not provide."""
    return type_coerce(column, NullType()).label(column.name)


_BUDGETS = Query(
    lambda: (
        select(Budget.agent_id, Budget.task_tokens, *map(_untyped, (Budget.monthly, spent_of_budget())))
        .where(Budget.project_id == bindparam("project_id"))
        .where(or_(Budget.agent_id == NO_AGENT, Budget.agent_id == bindparam("agent_id")))
        .order_by(Budget.agent_id)
    )
)


def check(project_id: str, agent_id: str | None, task_tokens: int) -> None:
    """Refuse a call once a limit is reached. `task_tokens` is the task's input and output so far."""
    cap = DEFAULT_TASK_TOKENS
    for budget in _BUDGETS.all(project_id=project_id, agent_id=agent_id or NO_AGENT, since=first_day_of_month()):
        if budget.task_tokens is not None:
            cap = budget.task_tokens
        if budget.monthly is not None and budget.spent >= budget.monthly:
            raise TooMany(_exhausted_message(budget), code="budget")
    if cap and task_tokens >= cap:
        message = _(
            "This task reached its cap of %(cap)s tokens. Ask for a smaller piece of work, "
            "or have an administrator raise the cap on the Usage page.",
            cap=format(cap, ","),
        )
        raise TooMany(message, code="task_tokens")


def _exhausted_message(budget: Any) -> str:
    amount = amounts.dollars(budget.monthly)
    if budget.agent_id == NO_AGENT:
        return _(
            "This project has used its monthly budget of %(amount)s. An administrator can raise it on the Usage page.",
            amount=amount,
        )
    return _(
        "This agent has used its monthly budget of %(amount)s. An administrator can raise it on the Usage page.",
        amount=amount,
    )
