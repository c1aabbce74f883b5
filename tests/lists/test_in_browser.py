import re

from playwright.sync_api import expect

from harness.chat import box, press
from harness.model import script
from webapp.infra.db.columns import new_id


def test_the_keyboard_alone_jumps_to_a_page_and_finds_a_message(project, page):
    task = project.finish(project.send(project.agent().channel, "请把预算发给我", new_id()))
    page.goto(project.url())
    page.keyboard.press("Control+k")
    page.keyboard.type("plans")
    page.keyboard.press("Enter")
    page.wait_for_url("**/plans")

    press(page, "Jump to… Ctrl/⌘ K")
    expect(page.get_by_role("dialog").get_by_role("option", selected=True)).to_contain_text("New chat")
    page.keyboard.press("ArrowDown")
    expect(page.get_by_role("dialog").get_by_role("option", selected=True)).to_contain_text("Home")
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Jump to…")).to_be_focused()

    page.keyboard.press("Meta+k")
    page.keyboard.insert_text("预算")
    page.keyboard.press("Enter")
    expect(page.locator("mark").last).to_have_text("预算")
    page.locator("a.title").last.press("Enter")
    expect(page.locator(".turn:target")).to_have_id(f"turn-{task['task_id']}")
    expect(box(page)).to_be_visible()


def test_a_task_appears_in_the_list_and_is_watched_stopped_and_retried(project, page):
    page.goto(project.url("tasks"))
    task = project.send(project.agent().channel, script({"words": 2000, "gap": 0.05}), new_id())
    page.get_by_role("listitem").get_by_role("link").click()
    expect(page.locator(".streaming-text")).not_to_be_empty()
    expect(page.locator("#facts")).to_contain_text("Running")
    press(page, "Stop")
    expect(page.locator("#facts")).to_contain_text("Stopped")
    press(page, "Retry")
    expect(page).not_to_have_url(re.compile(task["task_id"]))
    press(page, "Stop")
    expect(page.locator("#facts")).to_contain_text("Stopped")
