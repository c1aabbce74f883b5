"""A project as a program sees it, through the tasks and management APIs."""

import contextlib
import json
import ssl
from dataclasses import dataclass

import httpx

from harness.streams import open_stream
from harness.waiting import unique, until
from webapp.infra.db.columns import new_id

FINAL = ("completed", "failed", "cancelled")
_TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # shared, because each client would otherwise load every CA certificate


def http_client(base_url="", **options):
    return httpx.Client(**{"base_url": base_url, "timeout": 60, "trust_env": False, "verify": _TLS} | options)


def responds_ok(url):
    with contextlib.suppress(httpx.TransportError), http_client(timeout=2) as client:
        return client.get(url).status_code == 200


def data(response):
    """The payload of a successful envelope."""
    assert response.status_code == 200, f"{response.request.url}: {response.status_code} {response.text[:500]}"
    body = json.loads(response.text)
    assert body["code"] == 0
    return body["data"]


def assert_error(response, status):
    """Checks an error's envelope, and returns its message."""
    assert response.status_code == status, f"{response.request.url}: {response.status_code} {response.text[:500]}"
    body = json.loads(response.text)
    assert (body["code"], body["data"]) == (status, None) and body["message"]
    return body["message"]


@dataclass
class Agent:
    name: str
    id: str

    @property
    def channel(self):
        return f"agent:{self.id}"


class Project:
    """`v1` is a client of the management API, and `api` one of the tasks API below /openapi/projects/<id>."""

    def __init__(self, hall, project_id, key):
        self.hall, self.id, self.key = hall, project_id, key
        self.auth = data(hall.http.post("/openapi/auth/project-key", json={"key": key}))
        self.bearer = {"Authorization": f"Bearer {self.auth['token']}"}
        self.v1 = hall.client("/api/v1", headers={"Authorization": f"Bearer {key}"})
        headers = {**self.bearer, "X-CSRF-Token": self.auth["csrfToken"]}
        self.api = hall.client(f"/openapi/projects/{project_id}", headers=headers)

    def url(self, path=""):
        """The address of one of the project's pages."""
        return f"{self.hall.url}/p/{self.id}/{path}"

    def agents(self, **query):
        return data(self.hall.http.get(f"/api/projects/{self.id}/agents", params=query, headers=self.bearer))["agents"]

    def agent(self, *tools, provider="scripted", model="plain", more="", name=None):
        """A new agent. `more` is further front matter."""
        name = name or unique("agent")
        head = f"name: {name}\nprovider:\n  name: {provider}\n  model: {model}\ntools: {json.dumps(tools)}\n{more}"
        data(self.v1.post("/agents", json={"name": name, "description": "A test agent"}))
        data(self.v1.put(f"/agents/{name}", json={"agentMarkdown": f"---\n{head}\n---\n\nHelp the user.\n"}))
        return Agent(name, self.agents(search=name)[0]["id"])

    def allow(self, category, value):
        data(self.v1.post(f"/sandbox/whitelist/{category}", json={"value": value}))

    def send(self, channel, content, workspace=None, headers=None, **more):
        body = {"content": content, "channel": channel, "workspace_id": workspace or new_id(), **more}
        headers = {"Content-Type": "application/json", **(headers or {})}
        return data(self.api.post("/tasks", content=json.dumps(body), headers=headers))

    def task(self, task, **query):
        return data(self.api.get(f"/tasks/{task['task_id']}", params=query))

    def finish(self, task, seconds=45):
        return until(lambda: (now := self.task(task, wait=1))["status"] in FINAL and now, seconds)

    def ask(self, channel, content, workspace=None, **more):
        """Run a task to its end, and return its answer."""
        task = self.finish(self.send(channel, content, workspace, **more))
        assert task["status"] == "completed", task["result_summary"]
        return task["result_summary"]

    def use(self, agent, tool, workspace=None, /, **args):
        """What the model is told when it calls this tool."""
        steps = json.dumps([{"call": tool, "args": args}, {"echo": True}])
        return self.ask(agent.channel, f"SCRIPT:{steps}", workspace).removeprefix("RESULTS: ")

    def logs(self, channel, workspace, **query):
        where = {"channel": channel, "workspace_id": workspace}
        return data(self.api.get("/channels/logs", params=where | query))["logs"]

    def plans(self, channel, workspace, **query):
        where = {"channel": channel, "workspace_id": workspace}
        return data(self.api.get("/plans/pending", params=where | query))["plans"]

    def decide(self, plan, workspace, confirm=True, **more):
        body = {"confirm": confirm, "workspace_id": workspace, **more}
        return self.api.post(f"/plans/{plan['plan_id']}/confirm", json=body)

    def stream(self, channel, workspace, headers=None, timeout=60, **query):
        query |= {"channel": channel, "workspace_id": workspace}
        return open_stream(self.api, "/channels/stream", params=query, headers=headers, timeout=timeout)

    def invoke(self, agent, content):
        return data(self.v1.post(f"/agents/{agent.name}/invoke", json={"content": content}))["reply"]
