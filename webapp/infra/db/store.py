"""Reading and writing through SQLAlchemy. Objects come back detached: change them, then `save` them."""

import contextlib
import time
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

from sqlalchemy import Connection, Executable, Select, delete, func, insert, literal, select, tuple_
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Session, class_mapper

from webapp.infra.db import database
from webapp.infra.db.columns import Base
from webapp.infra.db.database import after_commit, transaction

__all__ = ["after_commit", "transaction"]

BATCH = 250

T = TypeVar("T")
Model = TypeVar("Model", bound=Base)


@contextlib.contextmanager
def _read_connection() -> Iterator[Connection]:
    if opened := database.current.get():
        yield opened.connection
    else:
        with database.engine().connect() as connection:
            yield connection


def _session(connection: Connection) -> Session:
    return Session(connection, join_transaction_mode="rollback_only", expire_on_commit=False)


def find(model: type[Model], key: Any) -> Model | None:
    with _read_connection() as connection, _session(connection) as session:
        return session.get(model, key)


def rows(statement: Executable) -> Sequence[Any]:
    """Return all rows, which may contain ORM objects. For a write that returns rows, call it inside a transaction."""
    with _read_connection() as connection, _session(connection) as session:
        return session.execute(statement).all()


def scalars(statement: Select[T]) -> list[T]:
    """Return the first column of each row: an ORM object or a value."""
    return [row[0] for row in rows(statement)]


def first(statement: Select[T]) -> T | None:
    return next(iter(scalars(statement.limit(1))), None)


def save(*objects: Base) -> None:
    """Insert new objects, and write the changed attributes of loaded ones."""
    with transaction() as opened, _session(opened.connection) as session:
        session.add_all(objects)
        session.flush()


def remove(stored: Base) -> None:
    with transaction() as opened, _session(opened.connection) as session:
        session.delete(stored)
        session.flush()


def execute(statement: Executable) -> int:
    """Run an insert, update or delete, and return the number of affected rows."""
    with transaction() as opened:
        return opened.connection.execute(statement, execution_options={"preserve_rowcount": True}).rowcount


def insert_for_each(model: type[Base], column: str, values: Select[Any], **constants: Any) -> None:
    """One row for each of the values that a statement selects, without reading them into Python."""
    literals = (literal(value, getattr(model, name).type) for name, value in constants.items())
    execute(insert(model).from_select([column, *constants], values.add_columns(*literals)))


def delete_in_batches(model: type[Base], *conditions: Any) -> None:
    """Delete many rows. Call it outside a transaction: one long delete would block SQLite's other writers."""
    key = class_mapper(model).primary_key
    batch = delete(model).where(tuple_(*key).in_(select(*key).where(*conditions).limit(BATCH).correlate(None)))
    while True:
        started = time.monotonic()
        with transaction(durable=False):
            deleted = execute(batch)
        time.sleep((time.monotonic() - started) / 2)  # leaves a third of the time to other writers
        if deleted < BATCH:
            return


def advisory_lock(name: str) -> None:
    """Hold a named lock until the open transaction ends. SQLite needs none, since it has a single writer."""
    if not database.is_sqlite():
        rows(select(func.pg_advisory_xact_lock(func.hashtext(name))))


def upsert(model: type[Base]) -> Any:
    """An insert that has `on_conflict_do_nothing` and `on_conflict_do_update`."""
    return sqlite.insert(model) if database.is_sqlite() else postgresql.insert(model)
