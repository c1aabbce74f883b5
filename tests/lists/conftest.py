import copy
import json

import pytest
from bs4 import BeautifulSoup

from harness.seed import add_user
from webapp.core.accounts import members
from webapp.core.agents import roster
from webapp.core.chats import channels, events, personal, plans, tasks
from webapp.core.chats.event_types import Kind
from webapp.core.chats.tasks import Source, Status
from webapp.core.workspaces import intake, workspaces
from webapp.infra.db import store


class Work:
    """Puts tasks into the states that a worker would leave them in."""

    def __init__(self, user, project_id):
        self.actor, self.project_id = members.actor_for(user, project_id), project_id
        self.workspace = workspaces.create(self.actor, "Launch")
        self.channel, self.agent = (
            channels.group(project_id, self.workspace.id),
            roster.get_teammate_by_name(project_id, "assistant"),
        )

    def url(self, path=""):
        return f"/p/{self.project_id}/{path}"

    def asked(self, content, place=None):
        return intake.accept(self.actor, place or self.channel, content, source=Source.PAGE, assignee_id=self.agent.id)

    def answered(self, content, answer="Fine.", place=None):
        task = self.asked(content, place)
        return tasks.transition(
            task,
            Status.COMPLETED,
            answer,
            drafts=[events.draft(task.id, Kind.ANSWER, answer, {"demo": False}, self.agent)],
        )

    def failed(self, content, why="The model is away."):
        return tasks.transition(self.asked(content), Status.FAILED, why)

    def by(self, user):
        """The same workspace and agent, with another sender."""
        theirs = copy.copy(self)
        theirs.actor = members.actor_for(user, self.project_id)
        return theirs

    def personal_chat(self):
        return personal.new_channel(self.actor)

    def planned(self, title, place=None, arguments=None):
        """With `arguments`, it is a call of the tool named `title`."""
        task = self.asked(f"Please: {title}", place)
        call = arguments and {"ref": "0.0", "call_id": "call_1", "name": title, "arguments": json.dumps(arguments)}
        plan = plans.new(task, self.agent, title, "", [plans.new_step("First step")], call=call)
        plans.propose(task, plan, [], None)
        return store.find(plans.Plan, plan.id)


@pytest.fixture
def work_in(admin):
    return lambda project_id: Work(admin, project_id)


@pytest.fixture
def work(work_in, project_id):
    return work_in(project_id)


@pytest.fixture
def viewer(project_id):
    return add_user("viewer@example.com", project_id, "viewer")


@pytest.fixture
def person(project_id):
    """`person("sales", "chatter")` adds sales@example.com to the project."""
    return lambda name, role="member": add_user(f"{name}@example.com", project_id, role)


@pytest.fixture
def read(admin_client, work):
    """The main part of a page of the project, parsed."""

    def main_of(path="", client=admin_client):
        response = client.get(path if path.startswith("/") else work.url(path))
        assert response.status_code == 200, response.text
        page = BeautifulSoup(response.text, "lxml")
        return page.main or page

    return main_of
