import pytest

from tests.models.fake_provider import FakeProvider


@pytest.fixture
def provider():
    with FakeProvider() as server:
        yield server
        server.shutdown()
