"""The pages for creating, editing, importing and exporting agents."""

import html
import io
import re
import zipfile

import pytest

from harness import seed
from webapp.core.agents import folders, roster
from webapp.core.authoring import form, gallery
from webapp.core.workspaces import sessions

pytestmark = pytest.mark.sqlite_only

MAIN = "---\r\n# Keep me.\r\nname: cook\r\ntitle: <b>Cook</b>\r\ntools: [whisk]\r\nx-oven: hot\r\n---\r\nCook.\r\n"


@pytest.fixture
def cook(actor):
    return folders.save(actor, "cook", {"AGENT.md": MAIN, "logo.png": b"\xff"})


@pytest.fixture
def visit(admin_client, project_id):
    def request(path, status=200, /, client=admin_client, **fields):
        method = "POST" if fields else "GET"
        response = client.open(f"/p/{project_id}/{path}", method=method, data=fields, follow_redirects=True)
        assert response.status_code == status, response.text
        return response

    return request


def main_of(agent):
    return folders.get_file(agent.id, "AGENT.md").decode()


def test_every_page_opens_for_a_viewer_and_shows_text_as_text(visit, cook, actor, client_of):
    viewer = client_of(seed.add_user("viewer@example.com", actor.project_id, "viewer"))
    session_id = sessions.open_for_user(actor, "cook", "<b>a/b")
    tabs = ["", "/console", "/settings", "/files", "/files?path=logo.png", "/versions"]
    others = ["agents", "agent-files?path=agents/cook/AGENT.md"]
    for path in [*others, *(f"agents/cook{tab}" for tab in tabs)]:
        assert "<b>" not in visit(path, client=viewer).text
    assert "<b>" not in visit("sessions").text + visit(f"sessions/history?id={session_id}").text


def test_an_odd_address_is_refused_plainly(visit, cook):
    for path in (
        "agents/nobody",
        "agents/cook/files?path=no",
        "agent-files?path=agents/cook/logo.png/x",
        "sessions/history",
    ):
        visit(path, 404)
    visit("agent-files/download?path=../x", 400)
    visit(f"agents/cook/versions?number={10**30}&page={10**30}")


@pytest.mark.parametrize("key", gallery.STARTERS)
def test_each_starter_opens_in_the_form(visit, key):
    assert gallery.STARTERS[key].description in html.unescape(visit(f"new-agent/review?starter={key}").text)


def test_the_form_makes_an_agent_and_a_refusal_keeps_what_was_typed(visit, project_id):
    schedule = {"schedule_id": "", "new_kept": "true", "new_cron": "0 7 * * *", "new_zone": "Asia/Tokyo"}
    fields = {
        "title": "Early Bird",
        "instructions": "Wake us.",
        "tools": ["notify"],
        "ask_first": ["notify"],
    } | schedule
    for mistake in ({"name": "assistant"}, {"name": "two words"}, {"new_cron": "soon"}):
        assert "Wake us." in visit("new-agent/review", 422, **fields | mistake).text
    assert "Every day at 7:00" in visit("new-agent/review", **fields).text
    profile = roster.get_teammate_by_name(project_id, "early-bird").profile
    assert (profile.ask_first, profile.schedules[0]["zone"]) == (["notify"], "Asia/Tokyo")


def test_the_form_keeps_comments_unknown_keys_and_unknown_tools(visit, cook):
    assert re.search(r'name="tools" value="whisk"\s+checked', visit("agents/cook/settings").text)
    visit("agents/cook/settings", title="Chef", instructions="Cook.", tools=["whisk"])
    assert main_of(cook) == MAIN.replace("<b>Cook</b>", "Chef")


def test_an_edit_conflict_shows_the_other_change_and_loses_nothing(visit, cook, actor):
    folders.save(actor, "cook", {"AGENT.md": MAIN.replace("Cook.", "Theirs.")})
    page = visit("agents/cook/files", 422, seen=1, content="Mine.").text
    assert "+Theirs." in page and "Mine." in page and 'name="seen" value="2"' in page
    assert "Theirs." in main_of(cook)
    visit("agents/cook/files", seen=2, content="Mine.")
    assert form.values_of(main_of(cook).encode()).instructions == "Mine."


def test_files_are_added_edited_deleted_and_brought_back(visit, cook):
    visit("agents/cook/files/add", path="skills/soup/SKILL.md")
    visit("agents/cook/files/add", path="data/", upload=(io.BytesIO(b"a,b\n"), "list.csv"))
    visit("agents/cook/files?path=data/list.csv", seen=3, content="a,b\r\n1,2\r\n")
    assert "line 3" in visit("agents/cook/files", 422, seen=4, content="---\na: 1\na: 2\n---").text
    visit("agents/cook/files/delete?path=AGENT.md", 400, seen=4)
    visit("agents/cook/files/delete?path=data/list.csv", seen=4)
    visit("agents/cook/versions/4/restore", seen=5)
    assert visit("agent-files/download?path=agents/cook/data/list.csv").data == b"a,b\n1,2\n"
    assert roster.get_teammate(cook.project_id, cook.id).profile.skills[0]["name"] == "soup"


def test_archiving_offers_undo(visit, cook):
    assert "Undo" in visit("agents/cook/archive", go=1).text
    assert "Keep me." in visit("agent-files?path=archive/cook/AGENT.md").text
    visit(f"agent-archive/{cook.id}/restore", go=1)
    assert roster.find_by_name(cook.project_id, "cook")


def test_an_export_and_a_chosen_folder_can_be_imported(visit, cook):
    exported = visit("agent-export?name=cook").data
    assert zipfile.ZipFile(io.BytesIO(exported)).read("agents/cook/AGENT.md") == MAIN.encode()
    assert "Unchanged" in visit("agent-import", file=(io.BytesIO(exported), "cook.zip")).text
    folder = [(io.BytesIO(b"Bake."), "baker/AGENT.md"), (io.BytesIO(b"x"), "baker/notes/a.md")]
    assert "Files: 2." in visit("agent-import", folder=folder).text
    assert "not a zip" in visit("agent-import", 422, file=(io.BytesIO(b"words"), "a.zip")).text
