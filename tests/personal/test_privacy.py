"""Walks the whole URL map as everyone but a personal chat's author. A new route is covered as soon as it exists."""

import contextlib
import io
import json
import zipfile

import httpx
import pytest
from sqlalchemy import select
from werkzeug.routing import AnyConverter, IntegerConverter

from harness.api import data
from harness.model import call, script
from harness.person import Person
from harness.seed import EMAIL
from harness.waiting import until
from webapp.core.accounts.access import Actor
from webapp.core.chats.memory import Memory
from webapp.core.chats.plans import Plan
from webapp.core.inbox.access_requests import AccessRequest
from webapp.core.notify import channels as notify_channels
from webapp.core.notify.base import Target
from webapp.infra.db import store
from webapp.infra.db.columns import new_id

SECRET = "zanzibarquokka"
TOOLS = ("write_file", "read_file", "list_dir", "grep", "save_memory", "recall_memory", "fetch_webpage", "delete_file")
PERSONAL_IDS = {"chat_id", "task_id", "plan_id", "scope", "token", "memory_id"}


def _forward_inbox(project_id, url):
    notify_channels.create(Actor.system(project_id), "Team", Target("webhook", url), gets_inbox=True)


def _ids(project_id):
    def newest(model):
        return store.first(select(model).filter_by(project_id=project_id).order_by(model.created_at.desc()))

    return {"memory_id": newest(Memory).id, "plan_id": newest(Plan).id, "request_id": newest(AccessRequest).id}


def fill(author, agent):
    """A chat with the secret in everything that it can hold. Returns it, and the values that addresses name."""
    chat = author.new_chat(agent)
    attached = [("files", (f"{SECRET}.txt", SECRET.encode())), ("files", (f"{SECRET}-gone.txt", b"x"))]
    work = (
        call("write_file", path="notes.md", content=SECRET),
        call("save_memory", content=f"Likes {SECRET}", scope="core"),
        call("fetch_webpage", url=f"http://refused.test/{SECRET}"),
        {"say": SECRET},
    )
    first = chat.ask(script(*work, note=SECRET), files=attached)
    assert author.post(f"files/{first.scope}/delete?path=uploads/{SECRET}-gone.txt").status_code == 303
    assert chat.replace(first, content=script({"say": SECRET}, note=SECRET)).status_code == 204
    chat.settle()
    assert chat.ask(script({"fail": 400}, note=SECRET)).status == "failed"
    proposal = {"propose_plan": {"title": SECRET, "steps": [{"title": SECRET}]}}
    planned = chat.ask(script(proposal, {"say": SECRET}, note=SECRET), plan_first="true")
    assert author.post(f"chats/plans/{planned.plan_id}", confirm="false", feedback=SECRET).status_code == 204
    waiting = chat.ask(script(call("delete_file", path=f"{SECRET}.md"), note=SECRET))
    assert waiting.status == "planning"
    named = {"chat_id": chat.id, "token": chat.token, "task_id": first.id, "scope": first.scope, "name": agent.name}
    return chat, named | author.hall.inside(_ids, author.project.id) | {"event": first.first_event_id}


def requests_for(url_map, things):
    """Every address that reads, with each query that widens it, and every other that names a part of the chat."""
    query = {"path": "notes.md", "event": things["event"], "before": 2**61, "after": 1, "id": things["request_id"]}
    place = {"channel": f"agent:{things['agent_id']}", "workspace_id": things["workspace_id"], "wait": 0}
    queries = (
        {},
        query,
        place,
        {"q": SECRET[:8]},
        {"state": "past"},
        {"before": 2**61, "versions_of": things["newer"]},
    )
    person_scope = "person-" + things["scope"].split("-")[1]
    for rule in url_map.iter_rules():
        for variant in (things, things | {"scope": person_scope})[: 1 + ("scope" in rule.arguments)]:
            path = rule.build({name: _value(rule, name, variant) for name in rule.arguments})[1]
            if "GET" in rule.methods:
                yield from ((rule.endpoint, "GET", path, each) for each in queries)
            elif rule.arguments & PERSONAL_IDS:
                yield rule.endpoint, min(rule.methods - {"OPTIONS"}), path, query


def _value(rule, name, things):
    converter = rule._converters.get(name)
    if isinstance(converter, AnyConverter):
        return min(converter.items)
    return things.get(name) or (1 if isinstance(converter, IntegerConverter) else new_id())


def unmarked(text):
    """Search highlights the start of a word, which splits it."""
    return text.replace("</mark>", "")


def read(client, method, path, query, form):
    """The status and all that came back: headers, a stream's first frames, and the files in a zip."""
    body = {} if method == "GET" else {"json" if path.startswith("/openapi") else "data": form}
    with client.stream(method, path, params=query, headers={"X-Poll": "1"}, **body) as response:
        is_stream = response.headers.get("Content-Type", "").startswith("text/event-stream")
        content = next(response.iter_bytes()) if is_stream and "/chats/" not in path else response.read()
    with contextlib.suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(content)) as archive:
        content = b"".join(name.encode() + archive.read(name) for name in archive.namelist())
    return response.status_code, unmarked(f"{response.headers}{content.decode('latin-1')}")


@pytest.mark.sqlite_only
@pytest.mark.timeout(600)
def test_nobody_else_finds_a_word_of_a_personal_chat(app, new_hall, model):
    hall = new_hall().start().set_up()
    project, sink = hall.main, f"/sink/{new_id()}"
    project.allow("http", httpx.URL(model.url).netloc.decode())
    hall.inside(_forward_inbox, project.id, model.url + sink)
    agent, author = project.agent(*TOOLS, more="ask_first: [delete_file]"), Person(hall, project, "chatter")
    chat, things = fill(author, agent)
    workspace = data(project.api.post("/workspaces", json={"name": "Shared"}))["id"]
    things |= {"project_id": project.id, "agent_id": agent.id, "workspace_id": workspace, "newer": chat.tasks[1].id}
    requests = list(requests_for(app.url_map, things))
    form = {"confirm": True, "content": "Hello", "title": "Mine", "text": "Mine", "workspace_id": workspace}

    until(lambda: "<mark>" in author.text("search", q=SECRET[:8]))
    reads = [request for request in requests if request[1] == "GET" and not request[2].startswith(("/api", "/openapi"))]
    revealing = {request[0] for request in reads if SECRET in read(author.http, *request[1:], form)[1]}
    # So the ids are real, and what the others do not find is there to be found.
    expected = "personal.download chats.stream chats.older chats.details files.content memory.index plans.show"
    assert revealing >= {*expected.split(), "tasks.show", "tasks.index", "inbox.index", "search.index", "jump.options"}

    others = {role: Person(hall, project, role) for role in ("member", "owner")}
    others["administrator"] = Person(hall, project, email=EMAIL)
    keys = {"/api/v1": hall.client(headers=project.v1.headers), "/": hall.client(headers=project.api.headers)}
    before, faults = chat.tasks, []
    for _endpoint, method, path, query in requests:
        key = next(client for prefix, client in keys.items() if path.startswith(prefix))
        is_api = path.startswith(("/api", "/openapi"))
        for who, client in [("a key", key)] if is_api else [(role, each.http) for role, each in others.items()]:
            status, text = read(client, method, path, query, form)
            if SECRET in text or status == 500 or (method != "GET" and status < 400):
                faults.append(f"{method} {path} {query} answered {who} with {status}")
    assert not faults, "\n".join(faults)
    assert [task._replace(indexed_at=None) for task in chat.tasks] == [
        task._replace(indexed_at=None) for task in before
    ]

    prying = script(call("recall_memory"), call("list_dir"), call("grep", pattern="zanzibar"), {"echo": True})
    note = prying.split()[0]
    for person in others.values():
        assert person.new_chat(agent).ask(prying).status == "completed"
    project.ask(agent.channel, prying, workspace)
    project.invoke(agent, prying)
    assert len(prompts := model.requests(note)) == 5 * 4
    assert SECRET not in json.dumps(prompts)

    project.finish(project.send(agent.channel, script({"fail": 400}), workspace))
    notices = until(lambda: [post for post in model.sink_posts("failed") if post["path"] == sink])
    assert len(notices) == 1 and not model.sink_posts(SECRET)
    assert author.email.partition("@")[0] in others["administrator"].text("usage/personal-chats")
    assert others["owner"].get("usage/personal-chats").status_code == 403


def test_what_outside_users_said_is_for_those_who_may_edit_agents(hall, project, author):
    agent = project.agent("save_memory")
    session = data(project.v1.post("/sessions", json={"profile": agent.name, "userId": "customer"}))["sessionId"]
    said = script(call("save_memory", content=SECRET), {"say": SECRET})
    data(project.v1.post(f"/sessions/{session}/messages", json={"content": said}))
    member, viewer = Person(hall, project), Person(hall, project, "viewer")

    for path in ("tasks", f"search?q={SECRET[:8]}", f"memory/agent-{agent.id}", f"sessions/history?id={session}"):
        until(lambda path=path: SECRET in unmarked(member.get(path).text))
        assert SECRET not in unmarked(viewer.get(path).text + author.get(path).text), path
