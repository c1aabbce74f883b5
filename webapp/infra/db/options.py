"""A key-value table for settings that administrators change in the browser, and status that workers publish."""

from typing import Any

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Mapped, mapped_column

from webapp.infra.db import store
from webapp.infra.db.columns import Base, Json
from webapp.infra.db.query import Query


class Option(Base):
    __tablename__ = "options"

    name: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[Any] = mapped_column(Json, nullable=True)


_VALUE = Query(lambda: select(Option.value).where(Option.name == bindparam("name")))


def get(name: str, default: Any = None) -> Any:
    row = _VALUE.first(name=name)
    return default if row is None or row.value is None else row.value


def put(name: str, value: Any) -> None:
    statement = store.upsert(Option).values(name=name, value=value)
    store.execute(statement.on_conflict_do_update(index_elements=["name"], set_={"value": statement.excluded.value}))
