"""Invite a colleague as a viewer, and hand a developer a key."""

import json
import os
import subprocess

from playwright.sync_api import expect

from harness.keyboard import activate, enter, pick
from harness.seed import PASSWORD, add_key
from harness.waiting import unique
from webapp.core.accounts.access import KEY_RIGHTS
from webapp.views.common import key_examples


def open_settings(page, project, name):
    page.goto(project.url())
    activate(page.locator("summary", has_text="Project settings"))
    activate(page.get_by_role("link", name=name, exact=True))


def confirm(page, row, action):
    activate(row.locator("summary"))
    activate(row.get_by_role("button", name=action))
    activate(page.get_by_role("dialog").get_by_role("button", name=action))


def run_pasted(commands):
    environment = os.environ | {"no_proxy": "127.0.0.1"}
    return subprocess.run(["sh", "-c", commands], capture_output=True, text=True, env=environment, timeout=90)


def test_a_colleague_joins_as_a_viewer_on_a_phone_and_is_later_removed(hall, project, browsing):
    page, email = browsing.open(hall, hall.new_user(project, "owner")), f"{unique('colleague')}@example.com"
    open_settings(page, project, "People")
    pick(page.get_by_role("radio", name="Viewer"))
    activate(page.get_by_role("button", name="Create invitation link"))
    expect(page.get_by_text("works only on the machine")).to_be_visible()

    phone = browsing.open(hall, width=390)
    phone.goto(page.get_by_label("Invitation link").input_value())
    phone.get_by_label("E-mail").fill(email)
    phone.get_by_label("Password").fill(PASSWORD)
    phone.get_by_role("button", name="Create account and join").click()
    phone.wait_for_url(project.url("**"))
    phone.goto(project.url("members"))
    expect(phone.get_by_role("listitem").filter(has_text=email)).to_contain_text("Viewer")
    expect(phone.get_by_role("button", name="Create invitation link")).to_have_count(0)

    page.reload()
    expect(page.get_by_label("Invitation link")).to_have_count(0)
    confirm(page, page.get_by_role("listitem").filter(has_text=email), "Remove from the project")
    expect(page.get_by_text("The member is removed")).to_be_visible()
    browsing.expect_error("status of 404")
    assert phone.reload().status == 404


def test_a_developer_pastes_the_example_and_the_key_is_later_revoked(hall, project, browsing):
    page = browsing.open(hall, hall.new_user(project, "owner"), permissions=["clipboard-read", "clipboard-write"])
    open_settings(page, project, "API keys")
    activate(page.get_by_role("link", name="New key"))
    enter(page.get_by_label("Name"), "Website")
    activate(page.get_by_role("button", name="Create key"))
    activate(page.locator(".code").get_by_role("button", name="Copy"))
    expect(page.get_by_text("Copied")).to_be_visible()
    example = page.evaluate("navigator.clipboard.readText()")

    task = json.loads(run_pasted(example).stdout)["data"]
    assert task["status"] == "completed" and task["result_summary"]

    page.reload()
    row = page.get_by_role("listitem").filter(has_text="Website")
    expect(row).to_contain_text("Last used")
    expect(page.locator("#example")).to_have_count(0)
    confirm(page, row, "Revoke")
    expect(page.get_by_text("The key is revoked")).to_be_visible()
    assert "401" in run_pasted(example).stderr


def test_the_example_of_any_key_uses_only_what_that_key_may_do(hall, project):
    for right in sorted(KEY_RIGHTS):
        example = hall.inside(key_examples.curl, project.id, hall.inside(add_key, project.id, [right]), [right])
        assert json.loads(run_pasted(example).stdout)["code"] == 0, right
