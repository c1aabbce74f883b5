"""Correcting a call, Allow, and the Activity area, as people use them on a desktop and on a phone."""

import pytest
from playwright.sync_api import expect

from harness.api import data
from harness.chat import answers, press, say
from harness.model import call, script

ECHO = {"echo": True}
WRITE = call("write_file", path="offer.txt", content="\nDear all,\r\nit costs 900.\r\n")
wide_and_narrow = pytest.mark.parametrize("width", [1280, 390])


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@wide_and_narrow
def test_a_named_chat_user_corrects_the_call_of_a_colleague(page, browsing, hall, project, workspace, open_chat, width):
    email = hall.new_user(project, "chatter")
    agent = project.agent("write_file", more=f"ask_first: [write_file]\napprovers: [{email}]")
    open_chat(agent)
    say(page, script(WRITE, ECHO))
    expect(page.locator(".plan")).to_contain_text(f"Only {email} can approve this.")
    expect(page.get_by_role("button", name="Approve")).to_have_count(0)

    approver = browsing.open(hall, email, width=width)
    approver.goto(project.url("inbox"))
    approver.get_by_role("link", name="Review").click()
    press(approver, "Correct first")
    content = approver.get_by_role("textbox", name="content")
    content.fill(content.input_value().replace("900", "90"))
    assert fits(approver)
    approver.get_by_role("button", name="Approve as corrected").dblclick()

    expect(approver.get_by_role("dialog")).to_have_count(0)
    expect(page.locator(".plan")).to_contain_text(f"Corrected and approved by {email.partition('@')[0]}")
    expect(page.locator(".plan pre:visible").last).to_contain_text("it costs 90.")
    expect(answers(page)).to_contain_text("corrected this call")
    written = hall.data / "files" / project.id / f"workspace-{workspace}" / "offer.txt"
    assert written.read_bytes() == b"\nDear all,\r\nit costs 90.\r\n"


def test_a_correction_that_comes_too_late_keeps_what_was_typed(page, project, workspace, open_chat):
    agent = project.agent("write_file", more="ask_first: [write_file]")
    open_chat(agent)
    say(page, script(WRITE, ECHO))
    press(page, "Correct first")
    content = page.get_by_role("textbox", name="content")
    content.fill("A long letter")
    data(project.decide(project.plans(agent.channel, workspace)[0], workspace, False, instead="skip"))
    expect(answers(page)).to_contain_text("chose to skip")

    press(page, "Approve as corrected")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("already been answered")
    expect(content).to_have_value("A long letter")


@wide_and_narrow
def test_allow_resumes_the_chat_also_while_its_task_still_runs(page, project, model, open_chat, width):
    page.set_viewport_size({"width": width, "height": 800})
    open_chat(project.agent("http_get", "write_file", more="ask_first: [write_file]"))
    say(page, script(call("http_get", url=f"{model.url}/text?say=hello"), WRITE, {"say": "I may not."}))
    page.get_by_role("button", name="Allow").dblclick()
    request = page.locator("[data-request]")
    expect(request).to_contain_text("once it has ended")

    press(page, "Skip")
    expect(request).to_contain_text("Resumed.")
    expect(answers(page).nth(1)).to_be_visible()
    expect(page.locator(".turn")).to_have_count(2)
    assert fits(page)


@wide_and_narrow
def test_filters_stay_from_tab_to_tab(page, project, width):
    page.set_viewport_size({"width": width, "height": 800})
    wanted, other = project.agent(), project.agent()
    for agent in (wanted, other):
        project.task(project.send(agent.channel, f"Plan for {agent.name}", mode="plan"), wait=15)
    page.goto(project.url("tasks"))
    rows, tabs = page.locator("main .list > li"), page.locator("main .tabs")
    expect(rows).to_have_count(2)
    page.get_by_label("Agent", exact=True).select_option(wanted.name)
    page.get_by_label("Start date").fill("2024-01-01")
    press(page, "Filter")
    expect(rows).to_have_count(1)
    assert fits(page)

    tabs.get_by_role("link", name="Plans").click()
    page.wait_for_url("**/plans?*")
    expect(rows).to_contain_text([wanted.name])
    expect(rows).to_have_count(1)
    expect(page.get_by_label("Start date")).to_have_value("2024-01-01")
    page.get_by_role("link", name="Clear the filters").click()
    expect(rows).to_have_count(2)
