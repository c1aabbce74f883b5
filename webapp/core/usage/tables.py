"""Tokens are stored and cost is worked out from them, so a price that is entered late still covers earlier calls."""

from typing import Any

from sqlalchemy import Double, Index, PrimaryKeyConstraint, and_, func, text
from sqlalchemy.orm import Mapped, mapped_column

from webapp.infra.db.columns import Base, InProject, Now, Serial

NO_AGENT = ""  # a call that no agent made, or a budget for the whole project
NO_END_DAY = 2**31
WRITE_FACTOR = 1.25  # what Anthropic and OpenAI charge for input that goes into the cache
_PERSONAL = text("personal_chat_id IS NOT NULL")


class _Tokens:
    input: Mapped[int]  # with the cached part
    output: Mapped[int]
    cached: Mapped[int]
    written: Mapped[int] = mapped_column(server_default="0")  # the part of the input that went into the cache


class ModelCall(_Tokens, Base):
    __tablename__ = "usage"
    __table_args__ = (
        Index(None, "project_id", "created_at"),
        Index(None, "project_id", "day", "personal_chat_id", sqlite_where=_PERSONAL, postgresql_where=_PERSONAL),
    )

    id: Mapped[Serial]
    project_id: Mapped[InProject]
    agent_id: Mapped[str]
    task_id: Mapped[str | None] = mapped_column(index=True)
    personal_chat_id: Mapped[str | None]
    provider: Mapped[str]
    model: Mapped[str]
    day: Mapped[int]  # days since 1970, in UTC
    created_at: Mapped[Now]


class _Day(_Tokens):
    """Budgets and charts read totals, so their speed does not depend on the number of calls."""

    project_id: Mapped[InProject] = mapped_column(primary_key=True)
    day: Mapped[int] = mapped_column(primary_key=True)
    provider: Mapped[str] = mapped_column(primary_key=True)
    model: Mapped[str] = mapped_column(primary_key=True)
    calls: Mapped[int]


class DayTotal(_Day, Base):
    __tablename__ = "usage_days"
    __table_args__ = (PrimaryKeyConstraint("project_id", "day", "provider", "model"),)


class AgentDayTotal(_Day, Base):
    """Separate from `DayTotal`, so that reading a project's totals does not slow down as agents are added."""

    __tablename__ = "usage_agent_days"
    __table_args__ = (
        PrimaryKeyConstraint("project_id", "day", "provider", "model", "agent_id"),
        Index(None, "agent_id", "project_id", "day"),
    )

    agent_id: Mapped[str] = mapped_column(primary_key=True)


class Price(Base):
    """US dollars per million tokens, from `from_day` (inclusive) to `until_day` (exclusive)."""

    __tablename__ = "prices"

    provider: Mapped[str] = mapped_column(primary_key=True)
    model: Mapped[str] = mapped_column(primary_key=True)
    from_day: Mapped[int] = mapped_column(primary_key=True)
    until_day: Mapped[int] = mapped_column(default=NO_END_DAY)
    input: Mapped[float] = mapped_column(Double)
    output: Mapped[float] = mapped_column(Double)
    cached: Mapped[float | None] = mapped_column(Double)  # None is the price of other input
    written: Mapped[float | None] = mapped_column(Double)  # None is `WRITE_FACTOR` times that


class Budget(Base):
    __tablename__ = "budgets"

    project_id: Mapped[InProject] = mapped_column(primary_key=True)
    agent_id: Mapped[str] = mapped_column(primary_key=True)
    monthly: Mapped[float | None] = mapped_column(Double)  # US dollars
    task_tokens: Mapped[int | None]  # None is the default cap, and 0 is no cap


UsageTable = type[ModelCall] | type[DayTotal] | type[AgentDayTotal]


def price_join_condition(rows: UsageTable) -> Any:
    """The condition that joins rows to the price of their day."""
    same_model = and_(Price.provider == rows.provider, Price.model == rows.model)
    return and_(same_model, Price.from_day <= rows.day, rows.day < Price.until_day)


def cost_of(rows: UsageTable) -> Any:
    plain = (rows.input - rows.cached - rows.written) * Price.input
    cached = rows.cached * func.coalesce(Price.cached, Price.input)
    written = rows.written * func.coalesce(Price.written, Price.input * WRITE_FACTOR)
    return (plain + cached + written + rows.output * Price.output) / 1e6
