"""Prices, which administrators enter. None is shipped: providers change theirs without notice."""

from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field
from sqlalchemy import delete, select, update

from webapp.core.accounts import audit
from webapp.core.accounts.access import Actor, Right
from webapp.core.providers import MOCK, manage
from webapp.core.usage.tables import NO_END_DAY, DayTotal, Price
from webapp.infra import clock
from webapp.infra.db import store
from webapp.infra.text import amounts
from webapp.infra.text.i18n import _

RECENT_DAYS = 62

Dollars = Annotated[float, Field(ge=0, le=1e9, allow_inf_nan=False), BeforeValidator(amounts.parse)]
_LABELS = {"input": _("Input"), "output": _("Output"), "cached": _("Cached input"), "written": _("Cache writes")}


class Rates(BaseModel):
    """US dollars for a million tokens."""

    input: Dollars
    output: Dollars
    cached: Dollars | None = None  # None means the same price as uncached input
    written: Dollars | None = None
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
    new_rates = rates.model_dump(include=set(_LABELS))
    with store.transaction():
        old = find_current(provider, model)
        changes = audit.differences(
            *(
                (label, amounts.dollars(getattr(old, name, None)), amounts.dollars(new_rates[name]))
                for name, label in _LABELS.items()
            )
        )
        store.execute(delete(Price).where(same, Price.from_day >= start))
        store.execute(update(Price).where(same, Price.until_day > start).values(until_day=start))
        start = start if store.first(select(Price).where(same)) else 0
        new = store.upsert(Price).values(provider=provider, model=model, from_day=start, **new_rates)
        store.execute(new.on_conflict_do_update(index_elements=["provider", "model", "from_day"], set_=new_rates))
        manage.record_audit(actor, "price.changed", f"{provider} {model}", changes)


def remove(actor: Actor, provider: str, model: str) -> None:
    """With all of its earlier prices, so that the model's calls have no cost again."""
    actor.require(Right.WRITE_SYSTEM)
    with store.transaction():
        if store.execute(delete(Price).filter_by(provider=provider, model=model)):
            manage.record_audit(actor, "price.deleted", f"{provider} {model}")


def copy_to_new_name(provider: str, new_name: str) -> None:
    """The old name keeps its prices, for the calls that were made under it."""
    for price in store.scalars(select(Price).filter_by(provider=provider)):
        row = {column.name: getattr(price, column.name) for column in Price.__table__.columns}
        store.execute(store.upsert(Price).values(row | {"provider": new_name}).on_conflict_do_nothing())


def providers() -> list[str]:
    """The providers whose models can have a price."""
    return [provider.name for provider in manage.list_all() if provider.name != MOCK]
