import contextlib

import pytest

from harness import browser, seed, servers, storage
from harness.hall import Hall
from harness.model import Model
from harness.receiver import Receiver, serving
from webapp.core.accounts import sign_ins, users
from webapp.core.accounts.access import Actor
from webapp.infra.redis import bus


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


@pytest.fixture(scope="session")
def _apps():
    return {}


@pytest.fixture
def app(core, _apps):
    """The Flask application on `core`. Tests with the same settings share it, since routes compile slowly."""
    from webapp.app import create_app

    alike = core.model_dump_json(exclude={"data", "database_url"})
    if alike not in _apps:
        _apps[alike] = create_app(core)
        _apps[alike].config.update(TESTING=True, WTF_CSRF_METHODS=())
    return _apps[alike]


@pytest.fixture
def client(app):
    """A stranger's Flask test client. No worker runs, and forms need no CSRF token."""
    return app.test_client()


@pytest.fixture
def project_id(core):
    """Sets `core` up with an administrator and a first project."""
    return seed.set_up()


@pytest.fixture
def actor(project_id):
    return Actor.system(project_id)


@pytest.fixture
def admin(project_id):
    return users.get_by_email(seed.EMAIL)


@pytest.fixture
def client_of(app):
    """`client_of(user)` is a Flask test client that is signed in."""

    def sign_in(user):
        sign_ins.begin(user)
        signed_in = app.test_client()
        with signed_in.session_transaction() as session:
            session["_user_id"] = user.get_id()
        return signed_in

    return sign_in


@pytest.fixture
def admin_client(client_of, admin):
    return client_of(admin)


@pytest.fixture(scope="session")
def model():
    with Model() as running:
        yield running


@pytest.fixture
def receiver():
    with serving(Receiver()) as server:
        yield server


@pytest.fixture(scope="session")
def hall(tmp_path_factory, model):
    """One running installation for all tests. Work in `project`, and leave what is installation-wide as it was."""
    with Hall(tmp_path_factory.mktemp("hall"), model, shell_timeout=8) as shared:
        shared.env["SERVER_ONLY_VALUE"] = "server-only-value"
        yield shared.start().set_up()


@pytest.fixture
def project(hall):
    """A fresh project in `hall`, with a key that has every permission."""
    return hall.new_project()


@pytest.fixture
def new_hall(tmp_path_factory, model):
    """`new_hall(plan_timeout=1).start().set_up()` is a private installation. Add `database_url` for PostgreSQL."""
    with contextlib.ExitStack() as halls:
        yield lambda **settings: halls.enter_context(Hall(tmp_path_factory.mktemp("hall"), model, **settings))


@pytest.fixture(scope="module")
def _chromium():
    """Playwright keeps an asyncio loop running, which must not outlast the module that needs it."""
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        yield browser.launch(playwright)


@pytest.fixture
def browsing(_chromium):
    """`browsing.open(hall, email)` gives a page. The test fails if a console shows an error that was not expected."""
    with contextlib.closing(browser.Browsing(_chromium)) as opened:
        yield opened


@pytest.fixture
def page(hall, browsing):
    """The administrator's browser, on `hall`."""
    hall.inside(seed.clear_administrators_inbox)  # it also shows items of earlier tests' projects
    return browsing.open(hall, seed.EMAIL)
