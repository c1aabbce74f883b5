import json
import time

import pytest

from harness import seed
from harness.api import assert_error, data
from webapp.core.accounts.access import Actor
from webapp.core.accounts.projects import Project
from webapp.core.chats import memory
from webapp.core.files.scopes import Scope
from webapp.core.workspaces import deletion, workspaces
from webapp.infra import clock
from webapp.infra.db import store
from webapp.infra.db.columns import new_id


def logs(api, workspace):
    return data(api("GET", f"/channels/logs?channel=work-group&workspace_id={workspace}"))["logs"]


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    ("field", "value", "status"),
    [
        *[("content", value, 400) for value in ("", "  \n", 5, None)],
        ("content", "é" * 500_001, 413),
        *[("workspace_id", value, 400) for value in ("nope", None, f"{new_id()}\n")],
        *[("channel", value, 400) for value in ("general", f"workspace:{new_id()}", "agent:x")],
        ("mode", "fast", 400),
        ("metadata", [1], 400),
        ("reply_to", new_id(), 400),
        ("attachments", ["absent.txt"], 400),
        ("zone", "Mars/Olympus", 400),
    ],
    ids=lambda value: "uuid" if "-" in str(value) else str(value)[:12],
)
def test_a_bad_task_is_refused_by_field_and_stores_nothing(api, field, value, status):
    body = {"content": "x", "workspace_id": new_id(), "channel": "work-group", field: value}
    assert assert_error(api("POST", "/tasks", data=json.dumps(body, ensure_ascii=False)), status).startswith(field)
    assert data(api("GET", "/tasks"))["tasks"] == [] and len(data(api("GET", "/workspaces"))["workspaces"]) == 1


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    "body", ["{oops", "[]", "[" * 50_000, '{"metadata":' + '{"a":' * 100 + "1" + "}" * 101, b"\xff"], ids=len
)
def test_a_malformed_body_gets_an_envelope(api, body):
    assert "body" in assert_error(api("POST", "/tasks", data=body), 400)


@pytest.mark.sqlite_only
def test_unknown_routes_and_methods_get_an_envelope(api):
    assert_error(api("GET", "/nothing"), 404)
    assert_error(api("DELETE", "/tasks"), 405)


@pytest.mark.sqlite_only
def test_a_write_needs_its_csrf_token_and_only_a_stream_takes_a_token_in_the_address(api, client):
    assert_error(api("POST", "/workspaces", {"X-CSRF-Token": "wröng"}), 403)
    assert_error(client.get(f"{api.prefix}/tasks?token={api.auth['token']}"), 401)
    assert client.options(f"{api.prefix}/tasks").headers["Access-Control-Allow-Origin"] == "*"


@pytest.mark.sqlite_only
def test_the_exchanges_cookie_stands_for_the_token(api, client):
    csrf_token = data(client.post("/openapi/auth/project-key", json={"key": api.key}))["csrfToken"]
    assert_error(client.post(f"{api.prefix}/workspaces"), 403)
    assert data(client.post(f"{api.prefix}/workspaces", headers={"X-CSRF-Token": csrf_token}))["status"] == "active"


@pytest.mark.sqlite_only
def test_a_token_expires_after_a_day(api, monkeypatch):
    data(api("GET", "/tasks"))
    monkeypatch.setattr(time, "time", lambda: clock.now() / clock.SECOND + 86_401)
    assert "expired" in assert_error(api("GET", "/tasks"), 401)


@pytest.mark.sqlite_only
def test_failed_exchanges_are_throttled_but_a_valid_key_always_works(api, client):
    statuses = [client.post("/openapi/auth/project-key", json={"key": "wrong"}).status_code for _ in range(11)]
    assert statuses == [401] * 10 + [429]
    assert data(client.post("/openapi/auth/project-key", json={"key": api.key}))["token"]


def test_a_key_sees_the_projects_channels_but_only_its_own_tasks(api, caller):
    workspace, other = new_id(), caller()
    task = api.send(workspace.upper())
    assert_error(other("GET", f"/tasks/{task['task_id']}"), 403)
    assert_error(other("POST", f"/tasks/{task['task_id']}/cancel"), 403)
    assert data(other("GET", "/tasks"))["tasks"] == [] and logs(other, workspace)[0]["data"] == "Hello"
    assert data(api("GET", f"/tasks/{task['task_id'].upper()}"))["workspace_id"] == workspace


def test_the_same_workspace_id_in_two_projects_names_two_workspaces(api, caller):
    workspace, stranger = new_id(), caller(project=seed.add_project("Other"))
    task = api.send(workspace)
    assert logs(stranger, workspace) == []
    assert_error(stranger("GET", f"/workspaces/{workspace}"), 404)
    assert_error(stranger("GET", f"/tasks/{task['task_id']}"), 404)


def test_plan_mode_follows_the_task_then_the_workspace_then_the_project(api, project_id):
    workspace, project = new_id(), store.find(Project, project_id)
    assert not api.send(workspace)["plan_mode_enabled"]
    project.plan_mode = True
    store.save(project)
    assert api.send(workspace)["plan_mode_enabled"] and not api.send(workspace, mode="auto")["plan_mode_enabled"]
    workspaces.change(Actor.system(project_id), workspace, plan_mode=False)
    assert not api.send(workspace)["plan_mode_enabled"] and api.send(workspace, mode="plan")["plan_mode_enabled"]


def test_the_cursor_walks_every_task_once(api):
    sent, seen, before = [api.send(new_id())["task_id"] for _ in range(7)], [], ""
    while before is not None:
        page = data(api("GET", "/tasks", query_string={"limit": 3, "before": before}))
        seen, before = seen + [task["task_id"] for task in page["tasks"]], page["next_before"]
    assert seen == sent[::-1] and data(api("GET", "/tasks?limit=1000"))["limit"] == 100
    assert data(api("GET", "/tasks?before=2020-01-01T08:00:00+08:00"))["tasks"] == []


def test_a_deleted_workspace_loses_its_contents_and_revives_blank(api, project_id, monkeypatch):
    workspace = new_id()
    task, scope = api.send(workspace, "Old"), Scope.workspace(project_id, workspace)
    memory.save(scope, "A fact")
    scope.folder.mkdir(parents=True)
    (scope.folder / "notes.txt").write_text("kept for a month")
    assert data(api("DELETE", f"/workspaces/{workspace}"))["terminated_tasks"] == 1
    assert data(api("GET", f"/tasks/{task['task_id']}"))["status"] == "cancelled"
    api.send(workspace, "New")
    assert [log["data"] for log in logs(api, workspace)] == ["New"]
    assert data(api("GET", f"/workspaces/{workspace}"))["message_count"] == 1
    assert memory.entries(scope) == [] and not scope.folder.exists()
    deletion.empty_bin()
    (binned,) = scope.folder.parent.glob("bin/*/notes.txt")
    monkeypatch.setattr(deletion, "BIN_DAYS", 0)
    deletion.empty_bin()
    assert not binned.exists()


def test_a_task_makes_an_archived_workspace_active_and_keeps_its_name(api):
    made = data(api("POST", "/workspaces", json={"name": "Support"}))
    assert data(api("PUT", f"/workspaces/{made['id']}", json={"status": "archived"}))["name"] == "Support"
    api.send(made["id"])
    (listed, _general) = data(api("GET", "/workspaces"))["workspaces"]
    assert [listed[key] for key in ("name", "status", "task_count", "has_active_task")] == [
        "Support",
        "active",
        1,
        True,
    ]


@pytest.mark.sqlite_only
def test_the_document_has_every_route_and_the_reference_shows_it(app, client):
    document = client.get("/openapi.json").json
    described = {(method.upper(), path) for path, methods in document["paths"].items() for method in methods}
    rules = (rule for rule in app.url_map.iter_rules() if rule.rule.startswith(("/openapi/", "/api/projects/")))
    braces = str.maketrans("<>", "{}")
    assert described == {
        (method, rule.rule.translate(braces)) for rule in rules for method in rule.methods - {"HEAD", "OPTIONS"}
    }
    assert "tasks[].result_summary" in client.get("/reference").text
