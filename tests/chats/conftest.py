import pytest

from harness.api import data


@pytest.fixture
def workspace(project):
    """The id of an empty workspace in `project`."""
    return data(project.api.post("/workspaces", json={"name": "Research"}))["id"]


@pytest.fixture
def open_chat(page, project, workspace):
    """`open_chat(agent)` opens the workspace's chat with that agent in `page`, and `open_chat()` the group chat."""

    def go(agent=None):
        page.goto(project.url(f"workspaces/{workspace}" + (f"/agents/{agent.id}" if agent else "")))

    return go
