"""Come back, see what ran, what it cost, what failed and what waits, and approve a plan on a phone."""

import re

from playwright.sync_api import expect

from harness.chat import answers, press
from harness.keyboard import activate
from harness.model import call, script
from webapp.infra.db.columns import new_id


def fits_the_screen(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_member_catches_up_and_approves_a_plan_on_a_phone(hall, project, browsing):
    agent, workspace = project.agent(), new_id()
    project.ask(agent.channel, "Sum up the news", workspace)
    failed = project.finish(project.send(agent.channel, script({"fail": 400, "times": 9}), workspace))
    planned = project.send(agent.channel, script({"say": "The venue is booked."}), workspace, mode="plan")
    (plan,) = project.plans(agent.channel, workspace, wait=30)
    assert failed["status"] == "failed"

    phone = browsing.open(hall, hall.new_user(project, "member"), width=390, height=760, has_touch=True)
    phone.goto("/")
    expect(phone).to_have_title(re.compile(r"^\(2\) New chat"))
    phone.get_by_role("button", name="Menu").tap()
    phone.get_by_role("link", name="Home").tap()
    for figure in (r"Tasks\s*3", r"Cost.*Tokens: [1-9]", r"Failed\s*1", r"Waiting\s*1"):
        expect(phone.locator(".stat").filter(has_text=re.compile(figure, re.DOTALL))).to_be_visible()
    expect(phone.get_by_role("region", name="Latest tasks")).to_contain_text("Sum up the news")
    expect(phone.get_by_role("region", name="What failed")).to_contain_text(failed["result_summary"][:30])
    assert fits_the_screen(phone)

    phone.get_by_role("link", name="Review").tap()
    phone.wait_for_url(f"**/plans/{plan['plan_id']}")
    expect(phone.get_by_role("button", name="Approve")).to_be_in_viewport()
    assert fits_the_screen(phone)
    press(phone, "Approve")
    expect(answers(phone)).to_contain_text(["The venue is booked."])
    expect(phone.locator("#facts")).to_contain_text("Done")
    assert project.task(planned)["status"] == "completed"

    press(phone, "Menu")
    phone.get_by_role("link", name="Inbox").tap()
    press(phone, "Dismiss")
    expect(phone.get_by_text("Nothing here needs you")).to_be_visible()
    expect(phone).to_have_title(re.compile("^Inbox"))


def test_a_tool_that_waits_is_named_in_plain_words_and_approved_by_keyboard(page, project):
    agent = project.agent("write_file", more="title: Scribe\nask_first: [write_file]")
    project.send(agent.channel, script(call("write_file", path="a.txt", content="A")), workspace := new_id())
    assert project.plans(agent.channel, workspace, wait=30)

    page.goto(project.url())
    activate(page.get_by_role("link", name="Scribe asks for approval: Write files"))
    expect(page.get_by_role("heading", level=1)).to_have_text("Permission to use a tool: Write files")
    activate(page.get_by_role("button", name="Approve"))
    expect(answers(page)).to_have_text(["done"])
