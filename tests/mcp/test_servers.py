import json

import pytest
from sqlalchemy import select

from harness import seed
from jobs.mcp.tools import mcp_tools
from jobs.tools.base import Context
from webapp.core.accounts.access import ROLE_RIGHTS, Actor, Role
from webapp.core.agents.profile import Profile, Teammate
from webapp.core.files.scopes import Scope
from webapp.core.tools.mcp import catalogue, servers
from webapp.core.tools.mcp.connection import Connection
from webapp.infra.db import store
from webapp.infra.errors import Forbidden, Invalid, NotFound

TOOLS = [
    {"name": name, "description": "", "schema": {}, "read_only": name != "write"}
    for name in ("look", "write", "read_file")
]


@pytest.fixture
def notes(actor):
    server = servers.add(actor, "notes", Connection(["notes"], env={"KEY": "top-secret"}))
    servers.report(server, tools=TOOLS)
    return server


def offered(actor, **profile):
    found = catalogue.offered(actor.project_id, Profile("agent", **profile), built_in=["read_file"])
    return {tool.own_name: tool.ask_first for tool in found}


def test_an_agent_gets_what_it_lists_and_what_changes_things_asks_first(actor, notes):
    everything = {"look": False, "write": True, "read_file": False}
    assert offered(actor, mcp_servers=["Notes"], tools=["read_file"]) == everything
    assert offered(actor, mcp_servers=["notes"], tools=["write"]) == {"write": True}
    assert offered(actor, tools=["notes__look"], ask_first=["look"]) == {"look": True}
    assert offered(actor, mcp_servers=["notes"], tools=["notes__dropped"]) == offered(actor, tools=["look"]) == {}
    servers.trust(actor, notes.id, ["write"])
    assert offered(actor, tools=["notes__write"]) == {"write": False}
    servers.set_enabled(actor, notes.id, False)
    assert offered(actor, mcp_servers=["notes"]) == {}


def test_an_agent_that_names_no_server_needs_no_database():
    assert catalogue.offered("any", Profile("agent", tools=["shell"])) == []


def test_a_public_build_gets_no_tools(actor, notes):
    agent, scope = Teammate("1", 1, Profile("agent", mcp_servers=["notes"])), Scope.agent(actor.project_id, "1")
    assert [len(mcp_tools(Context(None, agent, scope, public))) for public in (False, True)] == [3, 0]


def test_a_server_belongs_to_its_project_until_it_is_shared(actor, notes):
    other = Actor.system(seed.add_project("Other"))
    with pytest.raises(NotFound):
        servers.get(other.project_id, notes.id)
    servers.change(actor, notes.id, servers.connection_of(notes).masked(), shared=True, seconds=5)
    assert offered(other, tools=["notes__look"]) == {"look": False}
    assert servers.connection_of(servers.get(other.project_id, notes.id)).env == {"KEY": "top-secret"}
    assert "top-secret" not in str(store.rows(select(servers.McpServer.__table__)))


def test_what_a_worker_found_out_about_old_settings_is_dropped(actor, notes):
    servers.set_enabled(actor, notes.id, False)
    servers.report(notes, failure="Too late")
    assert servers.get(actor.project_id, notes.id).status == "off"


def test_a_paste_adds_all_of_its_servers_or_none_and_only_for_an_administrator(actor, notes):
    text = json.dumps({"mcpServers": {"fresh": {"command": "x"}, "NOTES": {"command": "x"}}})
    with pytest.raises(Invalid, match="already"):
        servers.add_pasted(actor, text)
    with pytest.raises(Forbidden):
        servers.add_pasted(Actor(actor.project_id, "An owner", ROLE_RIGHTS[Role.OWNER]), text)
    assert [server.name for server in servers.list_all(actor.project_id)] == ["notes"]


@pytest.mark.sqlite_only
def test_the_form_keeps_hidden_values_and_a_member_only_looks(actor, admin_client, client_of):
    pages, typed = (
        f"/p/{actor.project_id}/mcp",
        {"name": "docs", "url": "https://x.example/k3y", "headers": "X-Key: s3cret"},
    )
    refusal = admin_client.post(f"{pages}/new/address", data=typed | {"seconds": "0"})
    assert refusal.status_code == 422 and "X-Key: s3cret" in refusal.text
    shown = admin_client.post(f"{pages}/new/address", data=typed).location
    form = admin_client.get(f"{shown}/edit").text
    assert "X-Key: ****" in form and "k3y" not in form
    admin_client.post(f"{shown}/edit", data={"url": "https://x.example/****", "headers": "X-Key: ****", "seconds": "9"})
    (server,) = servers.list_all(actor.project_id)
    assert (server.seconds, servers.connection_of(server)) == (
        9,
        Connection(url=typed["url"], headers={"X-Key": "s3cret"}),
    )
    member = client_of(seed.add_user("member@example.com", actor.project_id))
    assert (member.get(shown).status_code, member.post(f"{shown}/remove").status_code) == (200, 403)
    admin_client.post(f"{shown}/remove")
    assert not servers.list_all(actor.project_id)
