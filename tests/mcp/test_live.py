import json
import os
import shutil
import socket
import sys
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect

from harness.api import data
from harness.hall import alive
from harness.model import call, script
from harness.servers import guard
from harness.waiting import free_port, until
from webapp.core import files
from webapp.core.accounts.access import Actor
from webapp.core.files.scopes import Scope
from webapp.core.tools.mcp import servers
from webapp.core.tools.mcp.connection import Connection
from webapp.infra.db.columns import new_id

SAMPLE = [sys.executable, str(Path(__file__).with_name("server.py"))]
KEY = {"Authorization": "Bearer open-sesame"}


@pytest.fixture
def add(hall, project):
    """Adds a server, and returns it once a worker has tried it."""

    def added(name, connection, **options):
        server_id = hall.inside(servers.add, Actor.system(project.id), name, connection, **options).id
        return until(lambda: (now := hall.inside(servers.get, project.id, server_id)).status != "checking" and now, 150)

    yield added
    for server in hall.inside(servers.list_all, project.id):
        hall.inside(servers.remove, Actor.system(project.id), server.id)


@pytest.fixture
def serve():
    """Starts the sample server on a port, in place of the one before."""
    port, running = free_port(), []

    def listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    def start(transport):
        for process in running:
            guard.kill(process)
        running[:] = [guard.spawn([*SAMPLE, transport, str(port)])]
        until(listening, 60)
        return f"http://127.0.0.1:{port}/{transport}"

    yield start
    guard.kill(running[0])


def test_a_stdio_server_from_pasting_to_approval_and_reconnecting(hall, page, project):
    entry = {"command": SAMPLE[0], "args": SAMPLE[1:], "env": {"API_KEY": "top-secret", "CITY": "${CITY:-Oslo}"}}
    page.goto(project.url("mcp/new"))
    page.get_by_role("textbox", name="Settings").fill(json.dumps({"mcpServers": {"sample": entry}}))
    page.get_by_role("button", name="Add and connect").click()
    expect(page.locator("#servers")).to_contain_text("Adds two numbers.", timeout=60_000)
    agent, workspace = project.agent(more="mcp_servers: [sample]"), new_id()

    values = [project.use(agent, "sample__variable", name=name) for name in ("CITY", "API_KEY", "SERVER_ONLY_VALUE")]
    assert values == ["Oslo", "****", "unset"]
    assert "out of paper" in project.use(agent, "sample__refuse")
    path = project.use(agent, "sample__picture", workspace).removeprefix("[Saved as ").removesuffix("]")
    assert hall.inside(files.read, Scope.workspace(project.id, workspace), path) == b"not much of a picture"

    (save,) = (tool["name"] for tool in data(project.v1.get("/tools")) if tool["name"].startswith("sample__notes"))
    task = project.send(agent.channel, script(call(save, text="milk"), {"echo": True}), workspace)
    (plan,) = until(lambda: project.plans(agent.channel, workspace))
    (process := psutil.Process(int(project.use(agent, "sample__pid")))).kill()
    until(lambda: not alive(process))
    data(project.decide(plan, workspace))
    assert "saved milk" in project.finish(task)["result_summary"]

    page.get_by_role("link", name="Edit").click()
    expect(page.get_by_label("Environment variables")).to_have_value("API_KEY=****\nCITY=****")


def test_an_http_server_with_a_key_a_restart_a_stop_and_a_time_limit(hall, project, add, serve):
    url = serve("mcp")
    assert "HTTP 401" in add("locked", Connection(url=url)).last_error
    server = add("web", Connection(url=url, headers=KEY))
    agent, actor = project.agent(more="mcp_servers: [web]"), Actor.system(project.id)
    assert project.use(agent, "web__add", a=1, b=2) == "3"
    serve("mcp")
    assert project.use(agent, "web__add", a=2, b=2) == "4"
    hall.inside(servers.trust, actor, server.id, ["hang"])
    task = project.send(agent.channel, script(call("web__hang")))
    until(lambda: project.use(agent, "web__variable", name="HANGING") == "yes")
    data(project.api.post(f"/tasks/{task['task_id']}/cancel"))
    until(lambda: project.use(agent, "web__variable", name="HANGING") == "no")
    hall.inside(servers.change, actor, server.id, Connection(url=url, headers=KEY), shared=False, seconds=2)
    assert "did not answer within 2 seconds" in project.use(agent, "web__hang")


def test_a_server_with_the_older_transport(project, add, serve):
    add("old", Connection(url=serve("sse"), headers=KEY))
    assert project.use(project.agent("old__add"), "old__add", a=1, b=2) == "3"


def test_a_server_that_cannot_start_says_why_without_its_secrets(add):
    crash = [sys.executable, "-c", "import os, sys; sys.exit('The key ' + os.environ['KEY'] + ' has expired')"]
    assert "The key **** has expired" in add("crash", Connection(crash, env={"KEY": "top-secret"})).last_error
    assert "no-such-program was not found" in add("absent", Connection(["no-such-program"])).last_error
    assert "${TOKEN}" in add("unfilled", Connection(SAMPLE, env={"KEY": "${TOKEN}"})).last_error
    silent = [sys.executable, "-c", "input(); input()"]
    assert "within 1 seconds" in add("silent", Connection(silent), seconds=1).last_error


@pytest.mark.skipif(not os.environ.get("TEST_PUBLISHED_MCP"), reason="downloads a package; set TEST_PUBLISHED_MCP=1")
def test_a_published_server(project, add):
    settings = {name: value for name, value in os.environ.items() if name.startswith(("UV_", "SSL_"))}
    server = add("time", Connection([shutil.which("uvx"), "mcp-server-time"], env=settings), seconds=120)
    assert server.status == "ready", server.last_error
    times = {"source_timezone": "UTC", "time": "01:00", "target_timezone": "Asia/Tokyo"}
    assert "T10:00:00+09:00" in project.use(project.agent(more="mcp_servers: [time]"), "time__convert_time", **times)
