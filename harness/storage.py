"""Empty installations for tests that run in this process. The schema is made once for each database."""

import contextlib
import shutil

from sqlalchemy import MetaData

from webapp import runtime
from webapp.infra.db import database, store, upgrade
from webapp.infra.db.columns import Base
from webapp.infra.process.config import Settings
from webapp.infra.redis import bus


@contextlib.contextmanager
def started(settings):
    app = runtime.start(settings)
    engine = database.engine()
    try:
        yield app
    finally:
        engine.dispose()
        bus.client().connection_pool.disconnect()


class SqliteTemplate:
    def __init__(self, folder):
        self.file = folder / "template.db"
        with started(Settings(data=folder)):
            upgrade.upgrade()
            with database.engine().connect() as connection:
                connection.exec_driver_sql("VACUUM INTO :file", {"file": str(self.file)})

    def fresh(self, folder):
        folder.mkdir(mode=0o700, exist_ok=True)
        shutil.copy(self.file, folder / database.SQLITE_FILE)
        return Settings(data=folder)


class ReusedPostgres:
    """Deleting rows is many times quicker than copying a template database."""

    def __init__(self, folder, url):
        self.url = url
        with started(Settings(data=folder, database_url=url)):
            upgrade.upgrade()

    def fresh(self, folder):
        return Settings(data=folder, database_url=self.url)

    @staticmethod
    def empty():
        deletes = "".join(f'DELETE FROM "{table}";' for table in Base.metadata.tables)
        restart = "SELECT setval(oid, 1, false) FROM pg_class WHERE relkind = 'S'"
        with database.transaction() as opened:
            opened.connection.exec_driver_sql(f"SET LOCAL session_replication_role = replica; {deletes} {restart}")


def first_format_writer():
    """Makes the tables of format 0001, and returns `add(table, **values)`. Other required columns are left empty."""
    upgrade.migrate(database.engine(), "0001")
    (old := MetaData()).reflect(database.engine(), resolve_fks=False, only=lambda name, _all: "search" not in name)

    def add(table, **values):
        required = (column for column in old.tables[table].c if not column.nullable)
        store.execute(old.tables[table].insert().values({c.name: c.type.python_type() for c in required} | values))

    return add
