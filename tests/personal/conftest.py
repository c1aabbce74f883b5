import pytest

from harness.person import Person


@pytest.fixture
def author(hall, project):
    """Somebody whose role only lets them chat."""
    return Person(hall, project, "chatter")
