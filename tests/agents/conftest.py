import pytest

from webapp.core.access import Actor


@pytest.fixture
def actor(project_id):
    return Actor.system(project_id)
