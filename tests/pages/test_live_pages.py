"""An open page stays current, and says so when it cannot."""

import pytest
from playwright.sync_api import expect

from harness import seed
from harness.api import data
from harness.model import script


def wait_a_round(page):
    """As when a person comes back to the tab, which checks at once."""
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")


@pytest.fixture
def workspace(project):
    return data(project.api.post("/workspaces", json={"name": "Launch"}))["id"]


def test_the_inbox_list_its_badge_and_the_sidebar_change_together(page, project):
    page.goto(project.url("inbox"))
    expect(page.get_by_text("Nothing here needs you")).to_be_visible()
    data(project.api.post("/workspaces", json={"name": "Fresh room"}))
    project.finish(project.send(project.agent().channel, script({"fail": 400})))
    expect(page.locator("#waiting")).to_have_text("1")  # by the timer alone
    expect(page.locator("main").get_by_role("link", name="A task of")).to_be_visible()
    expect(page.get_by_role("navigation", name="Main").get_by_role("link", name="Fresh room")).to_be_visible()
    assert page.title().startswith("(1) Inbox")


def test_status_stops_saying_that_all_is_well_while_the_server_is_away(page, browsing, hall):
    page.goto(f"{hall.url}/admin/status")
    page.get_by_label("Days to keep").fill("12")
    expect(page.get_by_text("Everything is working.")).to_be_visible()
    browsing.expect_error("ERR_FAILED")
    page.route("**/*", lambda route: route.abort())
    expect(page.locator("#stale")).to_contain_text("may be out of date")
    expect(page.get_by_text("Everything is working.")).to_be_hidden()
    page.unroute("**/*")
    expect(page.get_by_text("Everything is working.")).to_be_visible()
    expect(page.get_by_label("Days to keep")).to_have_value("12")


def test_the_composer_follows_a_change_of_role_and_keeps_the_draft(hall, browsing, project, workspace):
    page = browsing.open(hall, email := hall.new_user(project))
    page.goto(project.url(f"workspaces/{workspace}"))
    page.get_by_role("textbox", name="Message").fill("Half a thought")
    hall.inside(seed.set_role, project.id, email, "viewer")
    expect(page.get_by_text("You are a viewer here")).to_be_visible()
    hall.inside(seed.set_role, project.id, email, "member")
    wait_a_round(page)
    expect(page.get_by_role("textbox", name="Message")).to_have_value("Half a thought")


def test_a_page_whose_subject_is_deleted_says_so_and_keeps_what_is_typed(page, browsing, project, workspace):
    page.goto(project.url(f"workspaces/{workspace}/settings"))
    page.get_by_label("Description").fill("Unsaved words")
    browsing.expect_error("404")
    data(project.api.delete(f"/workspaces/{workspace}"))
    wait_a_round(page)
    expect(page.locator("#stale")).to_have_text("This workspace has been deleted.")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("main")).to_contain_text("Unsaved words")


def test_emptying_the_days_to_keep_warns_of_nothing(page, hall):
    page.goto(f"{hall.url}/admin/status")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("The settings are saved.")).to_be_visible()
