import pytest

from harness.hall import Hall
from webapp.core.accounts.access import Actor
from webapp.core.chats import channels
from webapp.core.chats.tasks import Source
from webapp.core.workspaces import intake
from webapp.infra.db.columns import new_id


@pytest.fixture(scope="session")
def postgres_hall(tmp_path_factory, model, postgres):
    with Hall(tmp_path_factory.mktemp("hall"), model, database_url=postgres.new_database()) as running:
        yield running.start().set_up()


@pytest.fixture(params=["hall", "postgres_hall"], ids=["sqlite", "postgres"])
def project(request):
    """A fresh project in a running installation, once on each database."""
    return request.getfixturevalue(request.param).new_project()


@pytest.fixture
def channel(project_id):
    return channels.group(project_id, new_id())


@pytest.fixture
def send(channel):
    """Accepts a task in `core`, where no worker runs."""
    return lambda content="Hello", to=channel, **options: intake.accept(
        Actor.system(to.project_id), to, content, source=Source.API, **options
    )
