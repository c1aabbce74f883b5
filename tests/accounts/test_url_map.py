"""Calls every route as everyone who should be turned away. A new route is covered as soon as it exists."""

from types import SimpleNamespace
from typing import NamedTuple
from unittest.mock import Mock

import pytest
from flask import g, request_finished
from sqlalchemy import select
from werkzeug.routing import AnyConverter, IntegerConverter, Rule

from harness.seed import add_key
from webapp.core import files
from webapp.core.accounts import invitations, keys, projects, tokens
from webapp.core.accounts.access import KEY_RIGHTS, ROLE_RIGHTS, Actor, Right, Role
from webapp.core.admin import project_creation
from webapp.core.agents import folders, roster
from webapp.core.builds import catalog
from webapp.core.builds.tables import Build
from webapp.core.chats import channels, memory, plans
from webapp.core.chats.tasks import Source
from webapp.core.inbox import access_requests
from webapp.core.notify import channels as notify_channels
from webapp.core.notify.base import Target
from webapp.core.schedules import registry as schedules
from webapp.core.tools import secrets
from webapp.core.tools.mcp import servers
from webapp.core.tools.mcp.connection import Connection
from webapp.core.tools.whitelist import Category
from webapp.core.workspaces import intake, sessions, workspaces
from webapp.infra.db import store
from webapp.infra.db.columns import Base, new_id
from webapp.infra.errors import Unavailable
from webapp.infra.redis import job_queue

pytestmark = pytest.mark.sqlite_only

SECRET = "for-members-only"
READING = {Right.READ, Right.READ_AGENTS, Right.READ_SYSTEM}
# Routes that take a POST from those who may only read. Each changes nothing, or only what is the caller's own.
HARMLESS_POSTS = {
    "inbox.dismiss",
    "members.leave",
    "personal.delete",
    "personal.pin",
    "personal.rename",
    "build_controls.follow",
    "build_controls.unfollow",
    "builds_api.subscribe",
    "builds_api.unsubscribe",
}


class Route(NamedTuple):
    rule: Rule
    method: str
    access: str | None

    @property
    def takes_keys(self):
        return self.rule.rule.startswith(("/openapi/", "/api/"))

    def __str__(self):
        return f"{self.method} {self.rule.rule}"


def routes_of(app):
    for rule in app.url_map.iter_rules():
        access = getattr(app.view_functions[rule.endpoint], "access", None)
        if rule.rule.startswith("/admin/"):
            access = Right.WRITE_SYSTEM
        if rule.endpoint != "static":
            yield from (Route(rule, method, access) for method in sorted(rule.methods - {"HEAD", "OPTIONS"}))


class Caller:
    """A person, a key or a stranger. Pages ignore a key and the key APIs ignore a person, who are strangers there."""

    def __init__(self, name, client, rights=(), secret=None):
        self.name, self.client, self.rights, self.headers = name, client, set(rights), {}
        if secret:
            issued = tokens.issue(keys.authenticate(secret))
            self.headers = {"Authorization": f"Bearer {issued.token}", "X-CSRF-Token": issued.csrf_token}

    def is_known_to(self, route):
        return self.name != "a stranger" and bool(self.headers) == route.takes_keys

    def call(self, route, things):
        values = {name: _value(route.rule, name, things) for name in route.rule.arguments}
        entered = []

        def note(_app, **_more):
            entered.append(getattr(g.get("actor"), "project_id", None))

        with request_finished.connected_to(note):
            path = route.rule.build(values)[1]
            query = {"channel": "work-group", "workspace_id": things["workspace_id"], "path": things["path"]}
            body = None if route.method == "GET" else query | {"confirm": True}
            response = self.client.open(path, method=route.method, headers=self.headers, query_string=query, json=body)
        with response:
            is_endless = response.mimetype == "text/event-stream" and response.status_code == 200
            text = "" if is_endless else response.get_data().decode("latin-1")
        return SimpleNamespace(status=response.status_code, to=response.location or "", text=text, project=entered[0])


def _value(rule, name, things):
    converter = rule._converters.get(name)
    if isinstance(converter, AnyConverter):
        return min(converter.items)
    known = things.get(name)
    if isinstance(converter, IntegerConverter):
        return known if isinstance(known, int) else 1
    return known or (rule.defaults or {}).get(name) or new_id()


@pytest.fixture(autouse=True)
def _no_waiting_for_a_worker(monkeypatch):
    """None runs here, so a view that asks one is told at once."""
    monkeypatch.setattr(job_queue, "call", Mock(side_effect=Unavailable("No worker answered.")))


@pytest.fixture
def things(admin, acting, project_id, person):
    """One of each thing in the project, under the name that routes give it. Each holds the secret."""
    actor = acting(admin)
    projects.change(actor, SECRET, plan_mode=False)
    head = f"description: {SECRET}\nschedules: [{{id: daily, cron: '0 8 * * *', message: {SECRET}}}]"
    folders.save(actor, "scribe", {"AGENT.md": f"---\n{head}\n---\n{SECRET}", "notes.txt": SECRET})
    notify_channels.create(actor, "scribe", Target("webhook", "http://127.0.0.1:9/hook"), SECRET)
    secrets.save(actor, "scribe", SECRET, f"{SECRET}.test")
    agent, workspace = roster.get_teammate_by_name(project_id, "scribe"), workspaces.create(actor, SECRET)
    task = intake.accept(actor, channels.group(project_id, workspace.id), SECRET, source=Source.PAGE)
    store.save(plan := plans.new(task, agent, SECRET, SECRET, [plans.new_step(SECRET)]))
    files.write(workspace.scope, "notes.txt", SECRET.encode())
    invitations.create(actor, Role.VIEWER, SECRET)
    store.save(
        Build(project_id=project_id, slug="site", template="fullstack-builder", brief=SECRET, workspace_id=workspace.id)
    )
    return {
        "project_id": project_id,
        "slug": "site",
        "name": agent.name,
        "agent_id": agent.id,
        "workspace_id": workspace.id,
        "task_id": task.id,
        "plan_id": plan.id,
        "path": "notes.txt",
        "scope": workspace.scope.name,
        "schedule_id": store.first(schedules.select_all(project_id)).id,
        "server_id": servers.add(actor, SECRET, Connection(["true"]), on=False).id,
        "request_id": access_requests.ask(project_id, agent.name, [(Category.SHELL, SECRET)])[0].id,
        "memory_id": memory.save(workspace.scope, SECRET).id,
        "session_id": sessions.open_for_user(actor, agent.name),
        "key_id": keys.create(actor, SECRET, [Right.READ])[0].id,
        "invitation_id": invitations.list_open(actor)[0].id,
        "user_id": person("member").id,
    }


def state_of(project_id):
    """Every row that names the project, apart from when its keys were last used, and every file of its workspaces."""
    rows = {
        (table.name, repr(row))
        for table in Base.metadata.tables.values()
        for row in map(list, store.rows(select(*(column for column in table.c if column.name != "last_used_at"))))
        if project_id in repr(row)
    }
    scopes = (
        workspaces.get(Actor.system(project_id), each.id).scope
        for each in workspaces.list_recent(Actor.system(project_id))
    )
    return rows | {(scope.name, repr(entry)) for scope in scopes for entry in files.walk(scope)}


def is_sent_to_sign_in(answer):
    return answer.status == 401 or (answer.status == 303 and answer.to.startswith("/auth/sign-in"))


def test_every_route_declares_its_rule_and_only_writers_write(app):
    routes = list(routes_of(app))
    assert [str(route) for route in routes if route.access is None] == []
    writes = (route for route in routes if route.method != "GET" and route.rule.endpoint not in HARMLESS_POSTS)
    assert [str(route) for route in writes if route.access in READING] == []


def test_every_route_refuses_those_who_lack_its_right(app, client_of, person, things, project_id):
    inside = [Caller(f"a {role}", client_of(person(role)), rights) for role, rights in ROLE_RIGHTS.items()]
    for rights in (READING, *(KEY_RIGHTS - {right} for right in KEY_RIGHTS)):
        name = f"a key without {sorted(map(str, KEY_RIGHTS - rights))}"
        inside.append(Caller(name, app.test_client(), rights, add_key(project_id, rights)))
    callers, before, faults, refusals = [Caller("a stranger", app.test_client()), *inside], state_of(project_id), [], 0

    for route in routes_of(app):
        for caller in callers[:1] if route.access == "public" else callers:
            if route.access == "public":
                answer = caller.call(route, things)
                refused = SECRET not in answer.text and answer.status != 500
            elif caller.is_known_to(route):
                if route.access == "signed in" or Actor("", "", frozenset(caller.rights)).can(route.access):
                    continue
                refused = (answer := caller.call(route, things)).status == 403
            elif caller in (callers[0], inside[len(ROLE_RIGHTS) - 1], inside[-1]):  # the owner, and one key
                answer = caller.call(route, things)
                hides_a_build = answer.status in (403, 404) and "slug" in route.rule.arguments
                refused = hides_a_build or is_sent_to_sign_in(answer)
            else:
                continue
            refusals += refused
            if not refused:
                faults.append(f"{route} answered {caller.name} with {answer.status}")

    assert not faults, "\n".join(faults)
    assert refusals > 200
    assert state_of(project_id) == before


def test_a_viewer_sees_the_secret_and_changes_nothing_where_the_view_decides(
    app, client_of, person, things, project_id
):
    viewer = Caller("a viewer", client_of(person("viewer")), ROLE_RIGHTS[Role.VIEWER])
    before, revealing = state_of(project_id), set()
    for route in routes_of(app):
        named = route.rule.arguments & things.keys() - {"project_id"}
        if named and not route.takes_keys and route.rule.endpoint not in HARMLESS_POSTS:
            answer = viewer.call(route, things)
            assert answer.status != 500, str(route)
            revealing |= named if answer.status == 200 and SECRET in answer.text else set()
    # So these ids are real, and the other tests' refusals are not for want of a thing to show.
    assert revealing >= {"workspace_id", "agent_id", "name", "scope", "schedule_id", "slug"}
    assert state_of(project_id) == before


def test_a_public_build_can_be_watched_by_all_and_run_by_its_members_alone(
    app, client_of, person, things, project_id, admin, acting
):
    catalog.publish(acting(admin), public=True, listed=False)
    callers = [Caller(role, client_of(person(role))) for role in (None, "viewer")] + [Caller("", app.test_client())]
    before = state_of(project_id)
    for route in routes_of(app):
        if "slug" in route.rule.arguments and route.method != "GET" and route.rule.endpoint not in HARMLESS_POSTS:
            for answer in (caller.call(route, things) for caller in callers):
                assert answer.status == 403 or is_sent_to_sign_in(answer), f"{route} answered {answer.status}"
    assert app.test_client().get("/projects/site").status_code == 200
    assert state_of(project_id) == before


def test_no_route_lets_another_project_in(app, client_of, person, things, project_id):
    outsider = person(None)
    own = project_creation.create_project(outsider, "Another project").id
    owner = Caller("another project's owner", client_of(outsider))
    key = Caller("another project's key", app.test_client(), secret=add_key(own, KEY_RIGHTS))
    before, faults = state_of(project_id), []

    for route in routes_of(app):
        caller, named = key if route.takes_keys else owner, route.rule.arguments
        if "project_id" in named:
            answer = caller.call(route, things)
            if answer.status not in (403, 404) or answer.project == project_id:
                faults.append(f"{route} answered {caller.name} with {answer.status}")
        if route.method == "GET" or named & (things.keys() - {"project_id"}):
            # The caller's own project in the address, and the other's things after it.
            answer = caller.call(route, things | {"project_id": own})
            if SECRET in answer.text or answer.project == project_id or answer.status == 500:
                faults.append(f"{route} gave {caller.name} what is not theirs, or failed, with {answer.status}")

    assert not faults, "\n".join(faults)
    assert state_of(project_id) == before
