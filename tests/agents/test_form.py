"""The agent form's questions, approvers and capabilities, as the server sees them."""

import lxml.html
import pytest

from harness import seed
from harness.forms import OpenForm
from jobs.tools.base import TOOLS
from webapp.core.agents import folders, roster
from webapp.core.authoring import capabilities
from webapp.core.tools.mcp import servers
from webapp.core.tools.mcp.connection import Connection
from webapp.infra.process.discovery import modules_in

pytestmark = pytest.mark.sqlite_only


@pytest.fixture
def open_form(admin_client, actor):
    def opened(settings=None):
        if settings is not None:
            folders.save(actor, "cook", {"AGENT.md": f"---\n{settings}\n---\nCook.\n"})
        return OpenForm(admin_client, f"/p/{actor.project_id}/agents/cook/settings", "title")

    return opened


def profile_of(actor):
    return roster.get_teammate_by_name(actor.project_id, "cook").profile


def test_each_tool_of_a_capability_exists_and_belongs_to_no_other():
    list(modules_in("jobs.tools"))
    named = [tool for capability in capabilities.ALL for tool in capability.tools]
    assert sorted(named) == sorted(set(named) & set(TOOLS))


@pytest.mark.parametrize(
    "settings",
    [
        "tools: [whisk, grep, read_file]\nask_first: [grep]",
        "approvers: {required: 2}\nsuggestions: {enabled: true}",
        "approvers: [Gone@Example.com, legal]\nsuggestions: [1, 2, 3, 4, 5, 6, 7, 'a,  b']",
    ],
)
def test_settings_that_were_not_touched_stay_as_written(open_form, actor, settings):
    assert open_form(settings).submit(title="Chef").status_code == 303
    agent = roster.get_by_name(actor.project_id, "cook")
    assert folders.get_file(agent.id, "AGENT.md").decode() == f"---\n{settings}\ntitle: Chef\n---\nCook.\n"


def test_questions_can_be_reordered_and_too_many_are_refused(open_form, actor):
    open_form("suggestions: [Soup?, Tea?]").submit(suggestions="Tea?\r\n\r\n Rice, or: #1? \r\nSoup?")
    assert profile_of(actor).suggestions == ["Tea?", "Rice, or: #1?", "Soup?"]
    for typed in ("\n".join("abcdefg"), "x" * 201):
        refused = open_form().submit(suggestions=typed)
        assert refused.status_code == 422 and "up to 6 questions" in refused.text and typed in refused.text


def test_approvers_are_those_who_may_write_and_anyone_already_named(open_form, actor):
    for name, role in (("chatter", "chatter"), ("reader", "viewer"), ("named", "viewer")):
        seed.add_user(f"{name}@example.com", actor.project_id, role)
    form = open_form("approvers: [gone@example.com, named@example.com]")
    rows = {box.get("value"): box.getparent().text_content() for box in form.element.xpath(".//*[@name='approvers']")}
    assert set(rows) == {"gone@example.com", "named@example.com", "chatter@example.com", seed.EMAIL}
    assert "Not a member" in rows["gone@example.com"] and "cannot approve" in rows["named@example.com"]
    assert form.submit(approvers=["nobody"]).status_code == 422
    form.submit(approvers=["chatter@example.com", "gone@example.com"])
    assert profile_of(actor).approvers == ["gone@example.com", "chatter@example.com"]


def test_two_editors_keep_each_others_approvers_questions_and_model(open_form, actor):
    mine, theirs = open_form("approvers: [a@example.com, b@example.com]\nsuggestions: [Soup?]"), open_form()
    theirs.submit(approvers=["b@example.com", "c@example.com"], suggestions="Tea?", model="large")
    mine.submit(approvers=["a@example.com", "b@example.com", seed.EMAIL])
    profile = profile_of(actor)
    assert profile.approvers == ["b@example.com", "c@example.com", seed.EMAIL]
    assert (profile.suggestions, profile.model) == (["Tea?"], "large")
    refused = mine.submit(suggestions="Rice?")
    assert refused.status_code == 422 and "Someone changed this to “Tea?”" in refused.text


def test_an_mcp_server_is_a_capability_unless_the_file_turns_it_on(open_form, actor):
    server = servers.add(actor, "notes", Connection(["notes"]))
    servers.report(server, tools=[{"name": "look", "description": "", "schema": {}, "read_only": True}])
    (row,) = open_form("tools: []").element.xpath(".//*[@aria-label='Use notes']")
    assert row.get("data-capability") == "notes__look"
    (row,) = open_form("mcp_servers: [notes]").element.xpath(".//*[@aria-label='Use notes']")
    assert row.xpath(".//input[@checked][@disabled]") and "Files tab" in row.text_content()


@pytest.mark.parametrize("page", ["providers", "welcome"])
@pytest.mark.parametrize(
    ("language", "first"),
    [
        ("en", ["openai", "anthropic"]),
        ("ja", ["openai", "anthropic"]),
        ("zh-CN", ["deepseek", "qwen"]),
        ("ru", ["deepseek", "qwen-intl"]),
    ],
)
def test_presets_are_ordered_by_the_readers_language(admin_client, page, language, first):
    shown = lxml.html.fromstring(admin_client.get(f"/admin/{page}", headers={"Accept-Language": language}).text)
    names = [link.partition("?")[0].rpartition("/")[2] for link in shown.xpath("//a[@class='card']/@href")]
    assert names[:2] == first and names[-1] == "custom"
