"""A project's monthly usage report and its CSV export. Days and months are in UTC, as for budgets."""

import calendar
import csv
import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, NamedTuple

from sqlalchemy import func, select, tuple_
from sqlalchemy.orm import aliased

from webapp.core.accounts.access import Actor, Right
from webapp.core.accounts.users import User
from webapp.core.agents.tables import Agent
from webapp.core.chats.personal import PersonalChat
from webapp.core.usage.ledger import Total, select_totals
from webapp.core.usage.tables import AgentDayTotal, DayTotal, ModelCall, Price, cost_of, price_join_condition
from webapp.infra import clock
from webapp.infra.db import paging, store

BATCH = 1000
_EPOCH = date(1970, 1, 1)
_HEADINGS = "time_utc agent task_id provider model input_tokens output_tokens cached_tokens cost_usd"
_FORMULA_PREFIXES = tuple("=+-@＝＋－＠")


@dataclass(frozen=True, slots=True)
class Report:
    total: Total
    days: list[tuple[date, Total]]
    agents: list[tuple[str | None, Total]]  # None is usage that belongs to no agent, such as routing a message
    models: list[tuple[str, str, Total]]


def _days_of(month: date) -> range:
    first = (month.replace(day=1) - _EPOCH).days
    return range(first, first + calendar.monthrange(month.year, month.month)[1])


def _totals(statement: Any) -> list[Any]:
    """Rows of the grouping columns and then their `Total`, costliest first."""
    found = [(*row[6:], Total.of(row)) for row in store.rows(statement)]
    return sorted(found, key=lambda row: (-row[-1].cost, -row[-1].tokens))


def _select_by_agent(project_id: str, days: range) -> Any:
    """Select totals by agent. Days are first summed per price period, so that far fewer rows are joined."""
    rows = AgentDayTotal
    new_prices = store.scalars(select(Price.from_day).where(Price.from_day.between(days[1], days[-1])).distinct())
    key = (rows.agent_id, rows.provider, rows.model)
    counts = (
        func.sum(count).label(count.key) for count in (rows.calls, rows.input, rows.output, rows.cached, rows.written)
    )
    periods = (
        select(*key, func.min(rows.day).label("day"), *counts)
        .where(rows.project_id == project_id, rows.day.between(days[0], days[-1]))
        .group_by(*key, *(rows.day >= day for day in new_prices))
    )
    added = aliased(rows, periods.subquery(), adapt_on_names=True)
    return select_totals(added, Agent.name).outerjoin(Agent, Agent.id == added.agent_id)


def of_month(actor: Actor, month: date) -> Report:
    actor.require(Right.READ)
    days = _days_of(month)

    within = (DayTotal.project_id == actor.project_id, DayTotal.day.between(days[0], days[-1]))
    by_day = dict(_totals(select_totals(DayTotal, DayTotal.day).where(*within)))
    return Report(
        sum(by_day.values(), Total()),
        [(_EPOCH + timedelta(day), by_day.get(day, Total())) for day in days],
        _totals(_select_by_agent(actor.project_id, days)),
        _totals(select_totals(DayTotal, DayTotal.provider, DayTotal.model).where(*within)),
    )


class ChatCost(NamedTuple):
    person: str  # empty for a deleted user
    started_at: int
    total: Total


def of_personal_chats(actor: Actor, month: date, number: int) -> paging.Page:
    """A page of `ChatCost`, costliest first. Deleted chats are here too."""
    actor.require(Right.READ_SYSTEM)
    days = _days_of(month)
    totals = (
        select_totals(ModelCall, User.name, PersonalChat.created_at, PersonalChat.id)
        .join(PersonalChat, PersonalChat.id == ModelCall.personal_chat_id)
        .join(User, User.id == PersonalChat.user_id)
        .where(ModelCall.project_id == actor.project_id, ModelCall.day.between(days[0], days[-1]))
        .where(ModelCall.personal_chat_id.is_not(None))
    )
    cost, tokens = func.coalesce(func.sum(cost_of(ModelCall)), 0), func.sum(ModelCall.input + ModelCall.output)
    page = paging.page(totals.order_by(cost.desc(), tokens.desc(), PersonalChat.id), number)
    return page._replace(rows=[ChatCost(row.name, row.created_at, Total.of(row)) for row in page.rows])


def as_csv(actor: Actor, month: date) -> Iterator[str]:
    """Every call of the month, a batch at a time. The cost is blank where the model has no price."""
    actor.require(Right.READ)
    days = _days_of(month)
    sort_key = (ModelCall.created_at, ModelCall.id)
    texts = (Agent.name, ModelCall.task_id, ModelCall.provider, ModelCall.model)
    calls = (
        select(*sort_key, *texts, ModelCall.input, ModelCall.output, ModelCall.cached, cost_of(ModelCall))
        .select_from(ModelCall)
        .outerjoin(Price, price_join_condition(ModelCall))
        .outerjoin(Agent, Agent.id == ModelCall.agent_id)
        .where(ModelCall.project_id == actor.project_id, ModelCall.created_at < days.stop * clock.DAY)
        .order_by(*sort_key)
        .limit(BATCH)
    )
    yield "\ufeff" + _format_csv([_HEADINGS.split()])  # the byte order mark tells Excel that this is UTF-8
    after = (days.start * clock.DAY, -1)
    while batch := store.rows(calls.where(ModelCall.created_at >= after[0], tuple_(*sort_key) > after)):
        yield _format_csv([clock.iso(row[0]), *map(_format_cell, row[2:])] for row in batch)
        after = (batch[-1].created_at, batch[-1].id)


def _format_cell(value: Any) -> Any:
    if isinstance(value, float):
        return f"{value:.8f}"
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(_FORMULA_PREFIXES) else value


def _format_csv(rows: Iterable[list[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(rows)  # quotes stop a semicolon from starting a new cell
    return text.getvalue()
