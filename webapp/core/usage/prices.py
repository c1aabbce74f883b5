"""Prices, which administrators enter. None is shipped: providers change theirs without notice."""

from typing import Annotated

from pydantic import BaseModel, Field
from sqlalchemy import delete, select, update

from webapp.core.accounts.access import Actor, Right
from webapp.core.providers import MOCK, manage
from webapp.core.usage.tables import NO_END_DAY, DayTotal, Price
from webapp.infra import clock
from webapp.infra.db import store

RECENT_DAYS = 62

Dollars = Annotated[float, Field(ge=0, le=1e9, allow_inf_nan=False)]


class Rates(BaseModel):
    """US dollars for a million tokens."""

    input: Dollars
    output: Dollars
    cached: Dollars | None = None  # None means the same price as uncached input
    backdated: bool = False  # it also replaces the prices of earlier days


def find_current(provider: str, model: str) -> Price | None:
    return store.first(select(Price).filter_by(provider=provider, model=model, until_day=NO_END_DAY))


def list_all() -> list[tuple[str, str, Price | None]]:
    """Each model that has a price, is a default or was used lately. Those without a price come first."""
    priced = {
        (price.provider, price.model): price for price in store.scalars(select(Price).filter_by(until_day=NO_END_DAY))
    }
    since = clock.now() // clock.DAY - RECENT_DAYS
    used = store.rows(select(DayTotal.provider, DayTotal.model).where(DayTotal.day >= since).distinct())
    defaults = ((provider.name, provider.default_model) for provider in manage.list_all() if provider.default_model)
    models = sorted({*priced, *map(tuple, used), *defaults}, key=lambda key: (key in priced, key))
    return [(provider, model, priced.get((provider, model))) for provider, model in models if provider != MOCK]


def put(actor: Actor, provider: str, model: str, rates: Rates) -> None:
    """A model's first price covers all of its calls. A later one counts from today, unless it is backdated."""
    actor.require(Right.WRITE_SYSTEM)
    same = (Price.provider == provider) & (Price.model == model)
    start = 0 if rates.backdated else clock.now() // clock.DAY
    cached = rates.input if rates.cached is None else rates.cached
    with store.transaction():
        store.execute(delete(Price).where(same, Price.from_day >= start))
        store.execute(update(Price).where(same, Price.until_day > start).values(until_day=start))
        start = start if store.first(select(Price).where(same)) else 0
        amounts = {"input": rates.input, "output": rates.output, "cached": cached}
        new = store.upsert(Price).values(provider=provider, model=model, from_day=start, **amounts)
        store.execute(new.on_conflict_do_update(index_elements=["provider", "model", "from_day"], set_=amounts))
        manage.record_audit(actor, "price.changed", f"{provider} {model}")


def providers() -> list[str]:
    """The providers whose models can have a price."""
    return [provider.name for provider in manage.list_all() if provider.name != MOCK]
