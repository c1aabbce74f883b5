"""Rows as the driver sees them, read and written in bulk."""

from collections import defaultdict
from typing import Any

from sqlalchemy import text

from webapp.infra.db import database, store
from webapp.infra.db.columns import Base

Row = dict[str, Any]


def read(table: str, column: str, value: str) -> list[Row]:
    """Read rows without their autoincrement ids, so that they can be inserted again."""
    serial = getattr(Base.metadata.tables[table].autoincrement_column, "name", None)
    found = store.rows(text(f"SELECT * FROM {table} WHERE {column} = :value ORDER BY id").params(value=value))
    return [{name: cell for name, cell in row._mapping.items() if name != serial} for row in found]


class Loader:
    def __init__(self) -> None:
        self.pending: defaultdict[str, list[Row]] = defaultdict(list)

    def add(self, table: str, /, **row: Any) -> None:
        self.pending[table].append(row)

    def flush(self) -> None:
        with store.transaction(durable=False) as opened:
            for table in Base.metadata.sorted_tables:
                if rows := self.pending.pop(table.name, None):
                    _insert(database.driver(opened.connection), table.name, rows)


def _insert(connection: Any, table: str, rows: list[Row]) -> None:
    columns = ", ".join(f'"{name}"' for name in rows[0])
    values = (tuple(row.values()) for row in rows)
    if database.is_sqlite():
        connection.executemany(f"INSERT INTO {table} ({columns}) VALUES ({', '.join('?' * len(rows[0]))})", values)
        return
    with connection.cursor().copy(f"COPY {table} ({columns}) FROM STDIN") as copy:
        for each in values:
            copy.write_row(each)
