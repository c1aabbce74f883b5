import pytest

from tests.models.stand_in import StandIn


@pytest.fixture
def provider():
    with StandIn() as server:
        yield server
        server.shutdown()
