"""A signed-in person who uses the pages without a browser."""

import html
import re

from sqlalchemy import select

from harness.waiting import until
from webapp.core.chats import tasks
from webapp.core.chats.tasks import Task


def _tasks_in(chat_id):
    return tasks.fetch(select(*tasks.COLUMNS).filter_by(channel_id=chat_id).order_by(Task.first_event_id))


class Person:
    def __init__(self, hall, project, role="member", email=None):
        self.hall, self.project, self.email = hall, project, email or hall.new_user(project, role)
        self.http = hall.sign_in(self.email)
        self.http.headers["X-CSRFToken"] = re.search(r'data-csrf="([^"]+)"', self.http.get("/account").text)[1]
        self.http.headers["Accept"] = "text/html"

    def get(self, path, /, **query):
        return self.http.get(self.project.url(path), params=query or None)

    def post(self, path, files=None, **form):
        return self.http.post(self.project.url(path), data=form, files=files)

    def text(self, path, /, **query):
        return html.unescape(self.get(path, **query).raise_for_status().text)

    def new_chat(self, agent=None):
        return OwnChat(self, self.text("chat", **({"agent": agent.name} if agent else {})))


class OwnChat:
    def __init__(self, person, page):
        self.person, self.id = person, re.search(r'data-saved-url="[^"]+/([\w-]+)"', page)[1]
        self.path, self.token = f"chat/{self.id}", re.search(r"/chats/([\w.-]+)/messages", page)[1]

    @property
    def tasks(self):
        return self.person.hall.inside(_tasks_in, self.id)

    def send(self, text, **more):
        return self.person.post(f"chats/{self.token}/messages", content=text, **more)

    def settle(self):
        """The newest task, once it has ended or waits for a person."""
        return until(lambda: (task := self.tasks[-1]).status not in ("pending", "running") and task)

    def ask(self, text, **more):
        assert self.send(text, **more).status_code == 204
        return self.settle()

    def replace(self, task, **form):
        return self.person.post(f"chats/tasks/{task.id}/version", **form)
