"""The work of a chaos run, done as a careful API client does it: whatever is not acknowledged is sent again."""

import contextlib
import json
import random
import threading
import time
import uuid
from dataclasses import dataclass

import httpx

from bench.chaos import audit
from harness.api import FINAL, data
from harness.model import call, script

SCHEDULES = ("tick-a", "tick-b", "tick-c")
ACKNOWLEDGE_SECONDS = 180


@dataclass
class Order:
    """A task whose one side effect is to post its note to the scripted server."""

    note: str
    channel: str
    workspace: str
    content: str
    task_id: str | None = None


class Load:
    def __init__(self, hall, rng: random.Random, count: int) -> None:
        self.project, self.sink, self.done = hall.main, f"{hall.model.url}/sink", threading.Event()
        self.project.allow("http", f"127.0.0.1:{hall.model.port}")
        self.plain = self.project.agent("http_post")
        needs_approval = self.project.agent("http_post", more="ask_first: [http_post]")
        ticks = [{"id": name, "cron": "*/2 * * * * *", "message": self._post_script(name, rng)} for name in SCHEDULES]
        self.scheduled = self.project.agent("http_post", more=f"schedules: {json.dumps(ticks)}")
        self.shared = [_workspace(rng) for _ in range(max(1, count // 100))]  # where tasks queue behind each other
        self.orders, self.endings_seen = [], []
        for number in range(count):
            note, agent = f"order-{number:06}", needs_approval if number % 5 == 4 else self.plain
            workspace = rng.choice(self.shared) if number % 4 == 0 else _workspace(rng)
            self.orders.append(Order(note, agent.channel, workspace, self._post_script(note, rng)))

    def _post_script(self, note, rng):
        post = call("http_post", url=f"{self.sink}?wait={rng.uniform(0, 0.3):.2f}", body=f'"{note}"')
        return script(post | {"wait": rng.uniform(0, 0.4)}, {"words": 10, "gap": rng.uniform(0, 0.05)}, note=note)

    def close(self):
        self.done.set()

    def send(self, order: Order) -> None:
        body = {"content": order.content, "channel": order.channel, "workspace_id": order.workspace}
        idempotency = {"Idempotency-Key": order.note}
        order.task_id = data(_retry(self.project.api.post, "/tasks", json=body, headers=idempotency))["task_id"]

    def approve(self) -> None:
        api, orders = self.project.api, {order.content: order for order in self.orders}
        while not self.done.wait(0.2):
            for task in self._tasks("planning"):
                order = orders[task["content"]]
                where = {"channel": order.channel, "workspace_id": order.workspace}
                for plan in data(_retry(api.get, "/plans/pending", params=where))["plans"]:
                    _retry(self.project.decide, plan, order.workspace)  # a repeat is refused, which is fine

    def follow(self) -> None:
        """Watches one channel throughout, reconnecting with the last id that it saw."""
        last_id = "0"
        while not self.done.wait(0.2):
            opening = self.project.stream(self.plain.channel, self.shared[0], {"Last-Event-ID": last_id}, timeout=2)
            with contextlib.suppress(httpx.TransportError), opening as stream:
                for event in filter(None, stream.events):
                    last_id = event.id or last_id
                    if event.name in FINAL:
                        self.endings_seen.append(event.data["task_id"])

    def followed(self) -> list[Order]:
        return [
            order for order in self.orders if (order.channel, order.workspace) == (self.plain.channel, self.shared[0])
        ]

    def stop_schedules(self) -> None:
        for name in SCHEDULES:
            data(_retry(self.project.v1.put, f"/schedules/{self.scheduled.name}:{name}", json={"enabled": False}))

    def wait_until_idle(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            busy = self.project.hall.inside(audit.active_tasks)
            if not busy and len(self.endings_seen) >= len(self.followed()):
                return
            time.sleep(0.3)

    def _tasks(self, status):
        return data(_retry(self.project.api.get, "/tasks", params={"status": status, "limit": 100}))["tasks"]


def _workspace(rng):
    return str(uuid.UUID(int=rng.getrandbits(128), version=4))


def _retry(request, *arguments, **options):
    deadline = time.monotonic() + ACKNOWLEDGE_SECONDS
    while time.monotonic() < deadline:
        with contextlib.suppress(httpx.TransportError):
            if (response := request(*arguments, **options)).status_code < 500:
                return response
        time.sleep(0.2)
    raise TimeoutError(f"the server did not come back within {ACKNOWLEDGE_SECONDS} s")
