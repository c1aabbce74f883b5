"""Migrates the database to this version's schema, atomically."""

import contextlib
import fcntl
import logging
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine, TypeDecorator, inspect
from sqlalchemy.exc import DBAPIError

from webapp.infra.db import database
from webapp.infra.errors import Unavailable
from webapp.infra.process.config import ROOT, settings

MIGRATIONS = ROOT / "webapp" / "migrations"
_POSTGRES_LOCK = 0x63726577

log = logging.getLogger(__name__)


def known_revisions() -> list[str]:
    """List the schema revisions from the file names (`0001_name.py`), since importing Alembic slows every start."""
    return sorted(path.name.partition("_")[0] for path in (MIGRATIONS / "versions").glob("*_*.py"))


def stored_revision(engine: Engine) -> str | None:
    """Return the database's schema revision, or None if it is new. An unknown revision raises `Unavailable`."""
    try:
        with engine.connect() as connection:
            if not inspect(connection).has_table("alembic_version"):
                return None
            found = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
    except DBAPIError as error:
        raise Unavailable(f"Cannot open the database {engine.url}: {short_reason(error)}") from None
    if found and found not in (known := known_revisions()):
        raise Unavailable(
            f"This data is from a newer Crewhall (format {found}; this version reads up to {known[-1]}). "
            "Install the newer version, or restore an older backup."
        )
    return found


def is_current() -> bool:
    """Whether the schema is up to date and no upgrade is running. A process that does not upgrade waits for this."""
    with contextlib.suppress(BlockingIOError, Unavailable), _upgrade_lock(fcntl.LOCK_NB):
        return stored_revision(database.engine()) == known_revisions()[-1]
    return False


def upgrade() -> None:
    """Upgrade the installation's database. SQLite is copied first."""
    with _upgrade_lock():
        engine = database.engine()
        if (found := stored_revision(engine)) in known_revisions()[:-1] and database.is_sqlite():
            copy = settings().data / f"before-upgrade-{found}.db"
            try:
                copy_sqlite(engine, copy)
            except sqlite3.Error as error:
                copy.unlink(missing_ok=True)
                raise Unavailable(f"Cannot copy the database before upgrading it: {error}.") from None
            log.info("Upgrading the database. A copy of it is kept at %s.", copy)
        migrate(engine)


def migrate(engine: Engine, wanted: str | None = None) -> None:
    """Migrate to the revision `wanted`, which defaults to the newest."""
    wanted = wanted or known_revisions()[-1]
    if stored_revision(engine) == wanted:
        return
    from alembic import command
    from alembic.config import Config

    try:
        with _schema_transaction(engine) as connection:
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
            command.upgrade(config, wanted)
    except Exception as error:
        raise Unavailable(
            f"The database could not be upgraded, and is as it was, so the earlier version still opens it: "
            f"{short_reason(error)}"
        ) from error


def copy_sqlite(engine: Engine, path: Path) -> None:
    """Make a consistent copy of the database, even while other processes write to it."""
    with engine.connect() as source, contextlib.closing(sqlite3.connect(path)) as target:
        database.driver(source).backup(target)


def short_reason(error: Exception) -> str:
    return str(getattr(error, "orig", error)).partition("\n")[0]


@contextlib.contextmanager
def _upgrade_lock(flags: int = 0) -> Iterator[None]:
    settings().run.mkdir(mode=0o700, exist_ok=True)
    with (settings().run / "upgrade.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX | flags)
        yield


@contextlib.contextmanager
def _schema_transaction(engine: Engine) -> Iterator[Connection]:
    sqlite = engine.dialect.name == "sqlite"
    with engine.connect() as connection, connection.begin():
        connection.detach()  # its settings must not return to the pool
        if sqlite:
            # SQLite alters a table by recreating it, and dropping the old table would trigger cascading deletes.
            connection.exec_driver_sql("PRAGMA foreign_keys=OFF")
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        else:
            connection.exec_driver_sql(f"BEGIN; SELECT pg_advisory_xact_lock({_POSTGRES_LOCK})")
        yield connection
        if sqlite and (broken := connection.exec_driver_sql("PRAGMA foreign_key_check").first()):
            raise ValueError(f"a row of {broken[0]} would lose its row in {broken[2]}")


def _include_object(found: Any, name: str, kind: str, reflected: bool, model: Any) -> bool:
    """Hide full-text tables, columns and indexes from Alembic's autogenerate, because raw SQL creates them."""
    return not (reflected and model is None and any(word in name for word in ("search", "fts")))


def _render_item(kind: str, item: Any, _context: Any) -> Any:
    """Render a custom column type as its base type, so that a migration does not depend on application code."""
    return f"sa.{item.impl_instance!r}" if kind == "type" and isinstance(item, TypeDecorator) else False


ALEMBIC_OPTIONS: dict[str, Any] = {
    "render_as_batch": True,
    "include_object": _include_object,
    "render_item": _render_item,
}
