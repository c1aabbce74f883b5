import shutil
import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import inspect

from harness import seed, storage
from webapp.core.accounts import projects
from webapp.infra.db import database, upgrade
from webapp.infra.db.columns import Base
from webapp.infra.errors import Unavailable
from webapp.infra.process.config import Settings

# Indexes and triggers, which Alembic compares only in part or not at all.
CATALOGUE = {
    "sqlite": "SELECT name, CASE WHEN type <> 'table' OR sql LIKE 'CREATE VIRTUAL%' THEN sql END FROM sqlite_master",
    "postgres": """
        SELECT indexname, indexdef FROM pg_indexes WHERE schemaname = 'public'
        UNION SELECT tgname, pg_get_triggerdef(oid) FROM pg_trigger WHERE NOT tgisinternal
        UNION SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = 'public'
    """,
}


@pytest.fixture
def unused(request, backend, tmp_path_factory):
    """Makes the settings of an installation that has no tables yet."""

    def make():
        url = request.getfixturevalue("postgres").new_database() if backend == "postgres" else None
        return Settings(data=tmp_path_factory.mktemp("data"), database_url=url)

    return make


@pytest.fixture
def filled(unused):
    with storage.started(settings := unused()):
        upgrade.upgrade()
        yield settings, seed.set_up()


@pytest.fixture
def next_version(filled, tmp_path, monkeypatch):
    """Installs a version with one more migration, which runs these lines."""

    def install(*lines):
        head = f"import sqlalchemy as sa\nfrom alembic import op\nrevision, down_revision = '9000', '{newest}'\n"
        folder = shutil.copytree(upgrade.MIGRATIONS, tmp_path / "migrations")
        (folder / "versions/9000_next.py").write_text(head + "\n    ".join(["def upgrade():", *lines]))
        monkeypatch.setattr(upgrade, "MIGRATIONS", folder)

    newest = upgrade.known_revisions()[-1]
    return install


def catalogue(backend):
    with database.engine().connect() as connection:
        rows = connection.exec_driver_sql(CATALOGUE[backend])
        return {(name, " ".join((text or "").split())) for name, text in rows if "alembic_version" not in name}


def test_the_migrations_make_what_the_models_describe(unused, backend):
    with storage.started(unused()):
        upgrade.upgrade()
        with database.engine().connect() as connection:
            context = MigrationContext.configure(connection, opts=upgrade.ALEMBIC_OPTIONS)
            assert compare_metadata(context, Base.metadata) == []
        migrated = catalogue(backend)
    with storage.started(unused()):
        Base.metadata.create_all(database.engine())
        assert migrated == catalogue(backend)


def test_a_failed_migration_leaves_the_old_data_as_it_was(filled, next_version):
    before = upgrade.stored_revision(database.engine())
    next_version(
        "op.create_table('half', sa.Column('id', sa.Integer))",
        "op.execute(\"UPDATE projects SET name = 'Changed'\")",
        "op.execute('SELECT * FROM missing')",
    )
    with pytest.raises(Unavailable, match=r"is as it was.*missing"):
        upgrade.upgrade()
    assert upgrade.stored_revision(database.engine()) == before
    assert not inspect(database.engine()).has_table("half")
    assert projects.get(filled[1]).name == "Main"


@pytest.mark.sqlite_only
def test_sqlite_is_copied_first_and_remaking_a_table_deletes_no_rows_of_others(filled, next_version):
    settings, project_id = filled
    before = upgrade.stored_revision(database.engine())
    next_version(
        "with op.batch_alter_table('projects', recreate='always') as table:",
        "    table.add_column(sa.Column('colour', sa.Text))",
        "op.execute(\"UPDATE projects SET name = 'Changed'\")",
    )
    assert not upgrade.is_current()
    upgrade.upgrade()
    assert upgrade.is_current() and projects.get(project_id).name == "Changed"
    with database.engine().connect() as connection:
        assert connection.exec_driver_sql("SELECT count(*) FROM members").scalar() == 1
        assert connection.exec_driver_sql("PRAGMA foreign_keys").scalar() == 1
    with closing(sqlite3.connect(settings.data / f"before-upgrade-{before}.db")) as copy:
        assert copy.execute("SELECT name FROM projects").fetchall() == [("Main",)]


def test_data_from_a_newer_version_is_refused(filled):
    with database.transaction() as opened:
        opened.connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(Unavailable, match=r"newer Crewhall \(format 9999"):
        upgrade.upgrade()


def test_a_file_that_is_no_database_is_named(tmp_path):
    (tmp_path / database.SQLITE_FILE).write_text("not a database" * 100)
    with storage.started(Settings(data=tmp_path)), pytest.raises(Unavailable, match=r"crewhall\.db: file is not a"):
        upgrade.upgrade()
