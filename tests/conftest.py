import os

import pytest

pytest.register_assert_rewrite("tests.support")

from tests.support import servers, storage  # noqa: E402
from webapp.core import bus  # noqa: E402


def pytest_configure():
    """A developer's own installation must never be what the tests write to."""
    for name in ("CREWHALL_DATA", "CREWHALL_DATABASE_URL", "CREWHALL_REDIS_URL", "CREWHALL_PUBLIC_URL"):
        os.environ.pop(name, None)


@pytest.fixture(scope="session")
def redis():
    with servers.Redis() as server:
        yield server


@pytest.fixture(scope="session")
def postgres():
    """The server. `postgres.new_database()` gives the URL of an empty database."""
    with servers.Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def _sqlite_storage(tmp_path_factory):
    return storage.SqliteTemplate(tmp_path_factory.mktemp("template"))


@pytest.fixture(scope="session")
def _postgres_storage(tmp_path_factory, postgres):
    return storage.ReusedPostgres(tmp_path_factory.mktemp("template"), postgres.new_database())


def pytest_generate_tests(metafunc):
    if "backend" in metafunc.fixturenames:
        sqlite_only = metafunc.definition.get_closest_marker("sqlite_only")
        metafunc.parametrize("backend", ["sqlite"] if sqlite_only else ["sqlite", "postgres"])


@pytest.fixture
def core(request, backend, redis, tmp_path):
    """An empty installation, started in this process, once on each database. The value is its `Settings`.

    `@pytest.mark.sqlite_only` runs a test once, and `@pytest.mark.settings(name=value)` changes settings.
    """
    source = request.getfixturevalue(f"_{backend}_storage")
    changes = {"redis_url": redis.url}
    for marker in reversed(list(request.node.iter_markers("settings"))):
        changes |= marker.kwargs
    settings = source.fresh(tmp_path / "data").model_copy(update=changes)
    with storage.started(settings):
        if backend == "postgres":
            source.empty()
        if settings.redis_url == redis.url:
            bus.client().flushall()
        yield settings
