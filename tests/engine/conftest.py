import pytest

from tests.support.hall import Hall
from webapp.core import channels, intake
from webapp.core.access import Actor
from webapp.core.columns import new_id


@pytest.fixture(scope="session")
def postgres_hall(tmp_path_factory, model, postgres):
    with Hall(tmp_path_factory.mktemp("hall"), model, database_url=postgres.new_database()) as running:
        yield running.start().set_up()


@pytest.fixture(params=["hall", "postgres_hall"], ids=["sqlite", "postgres"])
def project(request):
    """A fresh project in a running installation, once on each database."""
    return request.getfixturevalue(request.param).new_project()


@pytest.fixture
def place(project_id):
    return channels.group(project_id, new_id())


@pytest.fixture
def send(place):
    """Accepts a task in `core`, where no worker runs."""
    return lambda content="Hello", to=place, **options: intake.accept(
        Actor.system(to.project_id), to, content, source="api", **options
    )
