import pytest

from webapp.core.tools import whitelist


@pytest.fixture
def actor(actor):
    """Acts in a project that may send to the receiver."""
    whitelist.add(actor, whitelist.Category.HTTP, "127.0.0.1")
    return actor
