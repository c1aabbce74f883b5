"""Copies every row between a SQLite and a PostgreSQL database of the same format."""

from sqlalchemy import Connection, Engine, MetaData, Table, func, inspect, select

BATCH = 500


def copy(source: Engine, target: Engine) -> None:
    """Copy the tables and columns that both databases have. The target builds its own full-text index."""
    with source.connect() as reader, target.connect() as writer, writer.begin():
        if source.dialect.name == "postgresql":
            reader.rollback()
            reader.execution_options(isolation_level="REPEATABLE READ")
        writer.exec_driver_sql("BEGIN")
        names = _table_names(reader) & _table_names(writer)
        originals = {table.name: table for table in _reflect_tables(reader, names)}
        for table in _reflect_tables(writer, names):
            original = originals[table.name]
            shared = select(*(column for column in original.c if column.name in table.c))
            found = reader.execute(shared.order_by(*original.primary_key), execution_options={"yield_per": BATCH})
            for batch in found.mappings().partitions(BATCH):
                writer.execute(table.insert(), list(map(dict, batch)))
            if target.dialect.name == "postgresql" and (serial := table.autoincrement_column) is not None:
                sequence = func.pg_get_serial_sequence(table.name, serial.name)
                writer.execute(select(func.setval(sequence, func.max(serial))))


def has_rows(engine: Engine) -> bool:
    with engine.connect() as connection:
        tables = _reflect_tables(connection, _table_names(connection))
        return any(connection.execute(select(table).limit(1)).first() for table in tables)


def _table_names(connection: Connection) -> set[str]:
    return set(inspect(connection).get_table_names()) - {"alembic_version"}


def _reflect_tables(connection: Connection, names: set[str]) -> list[Table]:
    """Reflect the tables in dependency order. The models cannot be used, because the schema may be older."""
    found = MetaData()
    found.reflect(connection, only=sorted(names))
    return found.sorted_tables
