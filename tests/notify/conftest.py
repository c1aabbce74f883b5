import pytest

from tests.support.receiver import Receiver, serving
from webapp.core import whitelist
from webapp.core.access import Actor


@pytest.fixture
def receiver():
    with serving(Receiver()) as server:
        yield server


@pytest.fixture
def actor(project_id):
    """Acts in a project that may send to the receiver."""
    whitelist.add(Actor.system(project_id), whitelist.Category.HTTP, "127.0.0.1")
    return Actor.system(project_id)
