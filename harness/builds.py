"""A build on a running installation, as its owner and a stranger reach it."""

import uuid

from harness.model import call, script
from harness.streams import open_stream
from harness.waiting import unique
from webapp.core.accounts import users
from webapp.core.accounts.access import Actor
from webapp.core.builds import catalog
from webapp.core.inbox import inbox
from webapp.infra.db import store


def write(path, content):
    return call("write_file", path=path, content=content)


class RemoteBuild:
    def __init__(self, hall, owner, *steps, template="fullstack-builder", private=False):
        self.owner, self.stranger, self.slug = owner, hall.client(), unique("build")
        self.path, self.brief = f"/projects/{self.slug}", script(*steps)
        owner.post("/tokens", json={"slug": self.slug}).raise_for_status()
        new = {"tokenSlug": self.slug, "title": "A build", "brief": self.brief, "agentTemplate": template}
        made = owner.post("/projects", json=new | {"private": private}).raise_for_status().json()
        self.project = hall.key(str(uuid.UUID(made["id"].removeprefix("prj_"))))

    def start(self, *steps):
        body = {"message": script(*steps)} if steps else None
        return self.owner.post(f"{self.path}/start", json=body).raise_for_status().json()["runId"]

    def stream(self, client=None, **headers):
        return open_stream(client or self.stranger, f"{self.path}/stream", headers=headers)

    def run(self, *steps):
        """The events of a whole run."""
        self.start(*steps)
        with self.stream(self.owner) as stream:
            return stream.read_until("done", seconds=120)


def named(events, name):
    return [event.data for event in events if event.name == name]


def make_private(slug):
    """Make a build private. Call it through `hall.inside`."""
    catalog.publish(Actor.system(catalog.get(slug).build.project_id), public=False, listed=False)


def inbox_of(email):
    """Return the titles in a user's inbox. Call it through `hall.inside`."""
    return [str(item.title) for item in store.scalars(inbox.select_rows(users.actor_of(users.get_by_email(email))))]
