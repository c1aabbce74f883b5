"""Statements on a run's path: written in SQLAlchemy, compiled once, and then given straight to the driver.

A run makes about forty small statements, and SQLAlchemy's work around each costs more than the database's.
"""

from collections import namedtuple
from collections.abc import Callable
from typing import Any, Generic

from sqlalchemy import Engine
from typing_extensions import TypeVar

from webapp.infra.db import database

Row = TypeVar("Row", default=Any)


class Query(Generic[Row]):
    """`Query(lambda: select(...).where(Task.id == bindparam("id")))`, then `.first(id=...)`.

    Rows are named tuples, of the class `row` if one is given. Every value is a `bindparam` or a constant: no `IN`
    list, and no Python-side default.
    """

    def __init__(self, build: Callable[[], Any], row: type[Row] | None = None) -> None:
        self._build = build
        self._row: Any = row
        self._engine: Engine | None = None

    def all(self, **values: Any) -> list[Row]:
        found = self._execute([values])[1]
        if self._readers:
            found = [list(row) for row in found]
            for row in found:
                for position, read in self._readers:
                    row[position] = read(row[position])
        return list(map(self._row._make, found))

    def first(self, **values: Any) -> Row | None:
        found = self.all(**values)
        return found[0] if found else None

    def one(self, **values: Any) -> Row:
        """For a statement that always returns exactly one row."""
        (row,) = self.all(**values)
        return row

    def run(self, **values: Any) -> int:
        """Write, and say how many rows were touched."""
        return self._execute([values])[0]

    def run_many(self, each: list[dict[str, Any]]) -> None:
        self._execute(each)

    def _compile(self, engine: Engine) -> None:
        statement, dialect = self._build(), engine.dialect
        compiled = statement.compile(dialect=dialect)
        binds = compiled.bind_names.items()
        self._sql, self._writes = compiled.string, statement.is_dml
        self._constants = {name: bind.effective_value for bind, name in binds if not bind.required}
        writers = ((name, bind.type.dialect_impl(dialect).bind_processor(dialect)) for bind, name in binds)
        self._writers = [(name, write) for name, write in writers if write]
        columns = statement.exported_columns
        readers = (column.type.dialect_impl(dialect).result_processor(dialect, None) for column in columns)
        self._readers = [(position, read) for position, read in enumerate(readers) if read]
        self._row = self._row or namedtuple("Row", columns.keys(), rename=True)
        self._engine = engine

    def _execute(self, each: list[dict[str, Any]]) -> tuple[int, list[Any]]:
        if (engine := database.engine()) is not self._engine:
            self._compile(engine)
        if opened := database.current.get():
            return self._send(database.driver(opened.connection), each)
        if self._writes:
            with database.transaction():
                return self._execute(each)
        pooled = engine.raw_connection()
        try:
            return self._send(pooled.dbapi_connection, each)
        except BaseException:
            pooled.invalidate()
            raise
        finally:
            pooled.close()

    def _send(self, connection: Any, each: list[dict[str, Any]]) -> tuple[int, list[Any]]:
        for given in each:
            values = self._constants | given
            for name, write in self._writers:
                values[name] = write(values[name])
            cursor = connection.execute(self._sql, values)
        found = cursor.fetchall() if cursor.description else []
        return cursor.rowcount, found
