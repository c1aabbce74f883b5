"""Tools on a real worker, and a request for access in a real browser."""

from playwright.sync_api import expect

from harness.api import data
from harness.model import call, script
from webapp.infra.db.columns import new_id


def test_an_administrator_allows_a_refused_site_in_the_chat(project, site, page):
    agent, workspace = project.agent("shell"), new_id()
    assert "not among the allowed sites" in project.use(agent, "shell", workspace, command=f"curl -sS {site.url}")
    page.goto(project.url(f"workspaces/{workspace}/agents/{agent.id}"))
    card = page.locator("[data-request]")
    expect(card).to_contain_text(f"curl -sS {site.url}")
    card.get_by_role("button", name="Allow").click()
    expect(card).to_contain_text("ask it to try again.")
    assert "pong" in project.use(agent, "shell", workspace, command=f"curl -sS {site.url}")


def test_a_question_ends_the_turn(project):
    steps = script(call("ask_user", question="Which city?"), {"say": "never said"})
    assert project.ask(project.agent("ask_user").channel, steps) == "Which city?"


def test_the_tools_are_listed_in_the_api_and_on_their_page(project, page):
    listed = {tool["name"]: tool for tool in data(project.v1.get("/tools"))}
    assert listed["read_file"]["readOnly"] and not listed["shell"]["readOnly"] and listed["shell"]["description"]
    page.goto(project.url("tools"))
    expect(page.get_by_role("listitem").filter(has_text="web_search")).to_contain_text("Needs a search service")
