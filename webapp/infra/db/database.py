"""The engine, its connections and its transactions.

A connection is held only for one read or one transaction, so a greenlet that waits never holds one.
"""

import contextlib
import functools
import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import gevent
from flask import Flask
from flask_sqlalchemy import SQLAlchemy
from gevent.threadpool import ThreadPool
from sqlalchemy import URL, Connection, Engine, event, make_url

from webapp.infra.db.columns import Base
from webapp.infra.process.config import Settings

SQLITE_FILE = "crewhall.db"
LOCK_WAIT_SECONDS = 30
_POSTGRES_OPTIONS = {
    "pool_size": 10,
    "max_overflow": 0,
    # A process that freezes inside a transaction would otherwise keep its row locks for ever.
    "connect_args": {"connect_timeout": 10, "options": "-c idle_in_transaction_session_timeout=10s"},
}

_fdatasync = getattr(os, "fdatasync", os.fsync)  # macOS has no fdatasync
db = SQLAlchemy(metadata=Base.metadata)


@dataclass(slots=True)
class Transaction:
    connection: Connection
    after_commit: list[Callable[[], object]] = field(default_factory=list)
    savepoints: int = 0


current: ContextVar[Transaction | None] = ContextVar("transaction", default=None)


class _Postgres:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine

    @contextlib.contextmanager
    def begin(self, durable: bool) -> Iterator[Connection]:
        with self.engine.connect() as connection, connection.begin():
            try:
                driver(connection).execute("BEGIN" if durable else "BEGIN; SET LOCAL synchronous_commit = off")
                yield connection
            except BaseException as error:
                if not isinstance(error, Exception):  # a greenlet that is killed may leave a query half sent
                    connection.invalidate()
                raise

    def sync_to_disk(self) -> None:
        """Do nothing: PostgreSQL flushes a durable transaction to disk as part of its commit."""


@functools.cache
def _fsync_pool(hub: Any) -> ThreadPool:
    """Return a dedicated pool for fsync, because slow work in gevent's shared pool would delay every commit."""
    return ThreadPool(4, hub)


class _Sqlite:
    """Uses one write connection per process.

    While another process writes, it sleeps and retries, because SQLite's own busy wait would block every greenlet.
    """

    def __init__(self, engine: Engine) -> None:
        event.listen(engine, "connect", self._set_pragmas)
        self.engine, self.lock = engine, threading.Lock()
        self.writer: Connection | None = None

    @staticmethod
    def _set_pragmas(connection: sqlite3.Connection, _record: object) -> None:
        connection.executescript("PRAGMA journal_mode=WAL; PRAGMA foreign_keys=ON; PRAGMA synchronous=FULL")
        connection.execute("PRAGMA secure_delete=ON")  # or deleted text would stay readable in the file

    @contextlib.contextmanager
    def begin(self, durable: bool) -> Iterator[Connection]:
        with self.lock:
            if self.writer is None or self.writer.invalidated:
                self.writer = self.engine.connect()
                tuning = "PRAGMA busy_timeout=0; PRAGMA synchronous=NORMAL; PRAGMA wal_autocheckpoint=4000"
                driver(self.writer).executescript(tuning)
            self._take_write_lock(driver(self.writer))
            with self.writer.begin():
                yield self.writer

    def sync_to_disk(self) -> None:
        """Fsync the WAL as `synchronous=FULL` would, but in a thread and after the write lock is released."""
        _fsync_pool(gevent.get_hub()).apply(self._fsync_wal)

    def _fsync_wal(self) -> None:
        with open(f"{self.engine.url.database}-wal", "rb", buffering=0) as log:  # noqa: PTH123
            _fdatasync(log.fileno())

    @staticmethod
    def _take_write_lock(connection: sqlite3.Connection) -> None:
        started = time.monotonic()
        while True:
            try:
                connection.execute("BEGIN IMMEDIATE")
                return
            except sqlite3.OperationalError as error:
                waited = time.monotonic() - started
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or waited > LOCK_WAIT_SECONDS:
                    raise
            time.sleep(min(0.0005 + waited / 10, 0.05))


_backend: _Postgres | _Sqlite


def url_of(settings: Settings) -> URL:
    if not settings.database_url:
        return URL.create("sqlite", database=str(settings.data / SQLITE_FILE))
    url = make_url(settings.database_url)
    return url.set(drivername="postgresql+psycopg") if url.drivername.startswith("postgres") else url


def connect(app: Flask, settings: Settings) -> None:
    global _backend
    url = url_of(settings)
    sqlite = url.drivername == "sqlite"
    # Transactions begin explicitly, so that a lone read costs one round trip and holds no snapshot.
    options: dict[str, Any] = {"isolation_level": "AUTOCOMMIT", "pool_use_lifo": True, "pool_reset_on_return": None}
    options["hide_parameters"] = True  # errors are logged, and parameters may contain private user content
    options |= {"paramstyle": "named", "max_overflow": -1} if sqlite else _POSTGRES_OPTIONS
    app.config.update(SQLALCHEMY_DATABASE_URI=url, SQLALCHEMY_ENGINE_OPTIONS=options)
    db.init_app(app)
    with app.app_context():
        _backend = _Sqlite(db.engine) if sqlite else _Postgres(db.engine)


def engine() -> Engine:
    return _backend.engine


def is_sqlite() -> bool:
    return isinstance(_backend, _Sqlite)


def driver(connection: Connection) -> Any:
    return connection.connection.dbapi_connection


@contextlib.contextmanager
def transaction(*, durable: bool = True) -> Iterator[Transaction]:
    """Commit everything in the block together, or join the transaction that is already open.

    Keep it short and call no service inside: SQLite has one writer at a time. A transaction that is not
    `durable` survives the death of any process, but the last ones before a power cut may be undone.
    """
    if opened := current.get():
        yield opened
        return
    with _backend.begin(durable) as connection:
        token = current.set(opened := Transaction(connection))
        try:
            yield opened
        finally:
            current.reset(token)
    for action in opened.after_commit:
        action()
    if durable:
        _backend.sync_to_disk()


@contextlib.contextmanager
def savepoint() -> Iterator[None]:
    """If the block raises, undo its writes and let the transaction around it go on."""
    with transaction() as opened:
        connection, actions = driver(opened.connection), len(opened.after_commit)
        opened.savepoints += 1
        name = f"savepoint_{opened.savepoints}"  # the commit releases it
        connection.execute(f"SAVEPOINT {name}")
        try:
            yield
        except Exception:
            with contextlib.suppress(Exception):  # the connection is lost, which the first error tells better
                connection.execute(f"ROLLBACK TO {name}")
            del opened.after_commit[actions:]
            raise


def after_commit(action: Callable[[], object]) -> None:
    """Run this once the open transaction has committed, or now if none is open."""
    if opened := current.get():
        opened.after_commit.append(action)
    else:
        action()
