"""Records each model call, and sums usage."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from functools import partial
from typing import Any, Self

from sqlalchemy import Select, bindparam, case, func, insert, select

from webapp.core.usage.tables import NO_AGENT, AgentDayTotal, DayTotal, ModelCall, Price, cost_of, price_join_condition
from webapp.infra import clock
from webapp.infra.db import store
from webapp.infra.db.query import Query

TOTALS = (DayTotal, AgentDayTotal)
_KEY = ("project_id", "day", "agent_id", "provider", "model")
_TOKENS = ("input", "output", "cached", "written")


@dataclass(frozen=True, slots=True)
class Total:
    calls: int = 0
    input: int = 0
    output: int = 0
    cached: int = 0
    unpriced: int = 0  # tokens of models without a price: `cost` leaves them out
    cost: float = 0.0  # US dollars

    @classmethod
    def of(cls, sums: Sequence[Any]) -> Self:
        calls, input, output, cached, unpriced = (int(value or 0) for value in sums[:5])
        return cls(calls, input, output, cached, unpriced, sums[5] or 0.0)

    @property
    def tokens(self) -> int:
        return self.input + self.output

    def __add__(self, other: "Total") -> "Total":
        return Total.of([mine + theirs for mine, theirs in zip(astuple(self), astuple(other), strict=True)])


def _bind_params(*names: str) -> dict[str, Any]:
    return {name: bindparam(name) for name in names}


def _increment_statement(totals: Any) -> Any:
    key = totals.__table__.primary_key.columns.keys()
    new = store.upsert(totals).values(calls=1, **_bind_params(*key, *_TOKENS))
    sums = {name: getattr(totals, name) + new.excluded[name] for name in ("calls", *_TOKENS)}
    return new.on_conflict_do_update(index_elements=key, set_=sums)


_ADD_CALL = Query(
    lambda: (
        insert(ModelCall).values(_bind_params(*_KEY, *_TOKENS, "task_id", "personal_chat_id", "created_at")).inline()
    )
)
_ADD_TO_TOTALS = [Query(partial(_increment_statement, totals)) for totals in TOTALS]


def record(
    project_id: str,
    agent_id: str | None,
    task_id: str | None,
    provider: str,
    model: str,
    input: int,
    output: int,
    cached: int,
    written: int = 0,
    *,
    personal_chat_id: str | None = None,
) -> None:
    now = clock.now()
    values = {"project_id": project_id, "agent_id": agent_id or NO_AGENT, "provider": provider, "model": model}
    counts = {"day": now // clock.DAY, "input": input, "output": output, "cached": cached, "written": written}
    with store.transaction():
        _ADD_CALL.run(**values, **counts, task_id=task_id, personal_chat_id=personal_chat_id, created_at=now)
        for increment in _ADD_TO_TOTALS:
            increment.run(**values, **counts)


def select_totals(rows: Any, *groups: Any) -> Select:
    """Selects the fields of a `Total`, and then the columns that it is grouped by."""
    calls = func.count() if rows is ModelCall else func.sum(rows.calls)
    unpriced = case((Price.model.is_(None), rows.input + rows.output), else_=0)
    added = map(func.sum, (rows.input, rows.output, rows.cached, unpriced, cost_of(rows)))
    return (
        select(calls, *added, *groups).select_from(rows).outerjoin(Price, price_join_condition(rows)).group_by(*groups)
    )


def spent(project_id: str, since: int) -> Total:
    """Return a project's usage since a timestamp.

    Whole days come from daily totals, and the partial day from single calls.
    """
    next_day = -(-since // clock.DAY)
    days = select_totals(DayTotal).where(DayTotal.project_id == project_id, DayTotal.day >= next_day)
    calls = select_totals(ModelCall).where(
        ModelCall.project_id == project_id, ModelCall.created_at >= since, ModelCall.created_at < next_day * clock.DAY
    )
    return Total.of(store.rows(days)[0]) + Total.of(store.rows(calls)[0])


def of_task(task_id: str) -> Total:
    return Total.of(store.rows(select_totals(ModelCall).where(ModelCall.task_id == task_id))[0])
