"""A running installation of one size, with the ids of what it holds."""

import re
from typing import Any

from bench.scale import past, things
from bench.scale.things import Ids
from harness.api import data
from harness.builds import RemoteBuild, write
from harness.hall import Hall
from harness.model import call, script
from harness.seed import EMAIL
from harness.waiting import until
from webapp.infra.db.columns import new_id

SAY = {"say": past.ANSWER}
TOOL_ROUNDS = (call("write_file", path="notes.md", content="Some words. " * 30), call("read_file", path="notes.md"))


class Site:
    def __init__(self, hall: Hall) -> None:
        self.hall, self.project = hall, hall.main
        self.ids: Ids = {"project_id": hall.main.id, "model": hall.model.url, "secret": hall.main.key}
        self.admin = self.browser(EMAIL)

    def fill(self, size: past.Size) -> None:
        self.ids |= self.make(things.staff, size)
        self.ids |= self.hall.inside(past.fill, self.project.id, size, self._samples())
        build = RemoteBuild(self.hall, self.hall.sign_in(), write("index.html", "<h1>Hello</h1>"))
        build.run()
        self.ids |= {"slug": build.slug}
        self.ids |= self.make(things.furnish)
        chat = self.page(f"workspaces/{self.ids['long_id']}")
        self.ids["token"] = re.search(r"/chats/([\w.-]+)/stream", chat)[1]
        self.ids["event"] = re.search(r"/step\?event=(\d+)", chat)[1]
        self.ids["plan_id"] = data(self.project.api.get("/plans", params={"state": "past"}))["plans"][0]["plan_id"]

    def make(self, maker: Any, *more: Any) -> Ids:
        return self.hall.inside(things.call, maker, self.ids, *more)

    def page(self, path: str) -> str:
        response = self.hall.http.get(self.project.url(path), headers=self.admin)
        assert response.is_success, self.hall.log()[-3000:]
        return response.text

    def browser(self, email: str) -> dict[str, str]:
        """The headers of a person who has signed in."""
        client = self.hall.sign_in(email)
        token = re.search(r'data-csrf="([^"]+)"', client.get("/account").text)[1]
        cookie = "; ".join(f"{name}={value}" for name, value in client.cookies.items())
        return {"Cookie": cookie, "X-CSRFToken": token, "Accept": "text/html"}

    def send(self, *steps: Any, workspace: str | None = None, **more: Any) -> Ids:
        workspace = workspace or new_id()
        task = self.project.send("work-group", f"@{self.ids['name']} {script(*steps)}", workspace, **more)
        return {"task_id": task["task_id"], "workspace_id": workspace}

    def ended_task(self, *steps: Any) -> Ids:
        self.project.finish(task := self.send(*steps))
        return task

    def own_chat(self) -> Ids:
        chat = self.make(things.own_chat)
        until(lambda: self.make(things.has_ended, chat["task_id"]))
        return chat

    def failed_task(self) -> Ids:
        return self.ended_task({"fail": 400, "times": 99})

    def waiting_task(self) -> Ids:
        task = self.send(SAY, mode="plan")
        return task | {"plan_id": until(lambda: self.project.plans("work-group", task["workspace_id"]))[0]["plan_id"]}

    def _samples(self) -> dict[str, str]:
        planned = self.waiting_task()
        data(self.project.decide(planned, planned["workspace_id"]))
        self.project.finish(planned)
        ran = {"plain": self.ended_task(SAY), "tools": self.ended_task(*TOOL_ROUNDS, SAY), "planned": planned}
        ran |= {"failed": self.failed_task(), "waiting": self.waiting_task()}
        return {kind: task["task_id"] for kind, task in ran.items()}
