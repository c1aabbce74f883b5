"""Backups: a gzipped tar of the database, the installation's secret, and the working folders.

The database in a backup is always SQLite, whichever kind it came from. So any backup restores into either.
"""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from sqlalchemy import URL, Engine, NullPool, create_engine

from webapp.core.admin.backups import archive, rows
from webapp.infra.crypto import SECRET_FILE
from webapp.infra.db import database, upgrade
from webapp.infra.db.database import SQLITE_FILE
from webapp.infra.errors import Conflict, Invalid, NotFound
from webapp.infra.process.config import settings


def create(path: Path) -> list[str]:
    """Write a backup, and return the files that were skipped.

    It is safe while Crewhall runs, because the database is copied as a consistent snapshot.
    """
    engine, data = database.engine(), settings().data
    never_opened = database.is_sqlite() and not Path(engine.url.database or "").exists()
    if never_opened or not (stored := upgrade.stored_revision(engine)):
        raise NotFound(f"There is nothing to back up in {data}. Check CREWHALL_DATA and CREWHALL_DATABASE_URL.")
    if path.resolve().is_relative_to(settings().files):
        raise Invalid(f"A backup holds secrets, so it cannot go where agents work. Choose a place outside {data}.")
    with _temporary_folder(path.parent) as scratch:
        snapshot, packed = scratch / SQLITE_FILE, scratch / "backup"
        if database.is_sqlite():
            upgrade.copy_sqlite(engine, snapshot)
        else:
            upgrade.migrate(_sqlite_engine(snapshot), stored)
            rows.copy(engine, _sqlite_engine(snapshot))
        skipped = archive.pack(packed, [snapshot, data / SECRET_FILE], settings().files)
        packed.replace(path)
    return skipped


def restore(path: Path) -> None:
    """Fills an empty data folder and an empty database. If it fails, both are still empty."""
    _require_empty()
    data = settings().data
    settings().run.mkdir(mode=0o700, exist_ok=True)
    with _temporary_folder(settings().run) as scratch:
        archive.unpack(path, scratch)
        snapshot = scratch / SQLITE_FILE
        if not snapshot.is_file() or not upgrade.stored_revision(_sqlite_engine(snapshot)):
            raise Invalid(f"{path} is not a Crewhall backup: it holds no database.")
        upgrade.migrate(_sqlite_engine(snapshot))
        if not database.is_sqlite():
            upgrade.migrate(database.engine())
            rows.copy(_sqlite_engine(snapshot), database.engine())
        for name in (SECRET_FILE, settings().files.name):
            if (scratch / name).exists():
                (scratch / name).rename(data / name)
        if database.is_sqlite():
            shutil.move(snapshot, str(database.engine().url.database))
    os.sync()


def _require_empty() -> None:
    data, engine = settings().data, database.engine()
    if {entry.name for entry in data.iterdir()} - {settings().run.name, "lost+found"}:
        raise Conflict(f"{data} is not empty, and a restore never overwrites. Set CREWHALL_DATA to a new folder.")
    if database.is_sqlite():
        in_use = Path(engine.url.database or "").exists()
    else:
        in_use = bool(upgrade.stored_revision(engine)) and rows.has_rows(engine)
    if in_use:
        raise Conflict(f"The database {engine.url} is not empty, and a restore never overwrites. Use a new one.")


@contextlib.contextmanager
def _temporary_folder(parent: Path) -> Iterator[Path]:
    """Create a temporary folder on the destination's file system, so that the result can be renamed atomically."""
    with tempfile.TemporaryDirectory(prefix=".crewhall-", dir=parent) as folder:
        yield Path(folder).resolve()


def _sqlite_engine(path: Path) -> Engine:
    return create_engine(URL.create("sqlite", database=str(path)), poolclass=NullPool, isolation_level="AUTOCOMMIT")
