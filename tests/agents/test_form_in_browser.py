"""The agent form and its trial pane, wide and narrow."""

import pytest
from playwright.sync_api import expect

from harness import seed
from harness.chat import answers, press
from harness.model import call, script
from harness.waiting import unique
from webapp.core.accounts import roles, users
from webapp.core.accounts.access import Actor
from webapp.core.agents import roster


@pytest.fixture(params=[1280, 390])
def page(request, hall, browsing):
    return browsing.open(hall, seed.EMAIL, width=request.param)


def saved(page, project, name, button="Save"):
    press(page, button)
    page.wait_for_url(f"**/agents/{name}")
    return project.hall.inside(roster.get_teammate_by_name, project.id, name).profile


def capability(page, name):
    return page.get_by_role("group", name=name, exact=True)


def try_out(page, text):
    box = page.get_by_label("Message to the draft")
    box.fill(text)
    box.press("Enter")
    expect(box).to_have_value("")


def test_capabilities_change_only_the_tools_that_they_hold(page, project):
    agent = project.agent("delete_file", "read_file", "save_memory", "recall_memory", more="ask_first: [save_memory]")
    page.goto(project.url(f"agents/{agent.name}/settings"))
    expect(capability(page, "Read documents")).to_contain_text("Only in part: Read files")
    expect(page.locator("#other-tools")).to_contain_text("Delete files")
    assert page.locator("#agent-form [type=checkbox]:visible").count() < 20

    capability(page, "Write documents").get_by_label("Ask me first").check()
    page.get_by_label("Keep a memory Saves").uncheck()
    page.get_by_text("Advanced: single tools").click()
    capability(page, "Edit files").get_by_label("Edit files").uncheck()
    expect(capability(page, "Write documents")).to_contain_text("Only in part: Write files")

    profile = saved(page, project, agent.name)
    assert (profile.tools, profile.ask_first) == (["delete_file", "read_file", "write_file"], ["write_file"])


def test_a_model_is_picked_or_typed_and_a_refusal_keeps_every_choice(page, project):
    agent = project.agent(model="unlisted")
    page.goto(project.url(f"agents/{agent.name}/settings"))
    expect(page.get_by_label("Name of the model")).to_have_value("unlisted")
    page.get_by_label("Model", exact=True).select_option("plain")
    expect(page.get_by_label("Name of the model")).to_be_hidden()
    page.get_by_label("Notify people Sends").check()
    page.get_by_text("Choose who may approve").click()
    page.get_by_label(seed.EMAIL).check()
    page.get_by_label("Suggested first questions").fill("x" * 201)
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("up to 6 questions")
    expect(page.get_by_label("Notify people Sends")).to_be_checked()
    page.get_by_label("Suggested first questions").fill("Soup?")
    profile = saved(page, project, agent.name)
    assert (profile.model, profile.tools, profile.approvers) == ("plain", ["notify"], [seed.EMAIL])

    page.goto(project.url(f"agents/{agent.name}/settings"))
    page.get_by_label("Model", exact=True).select_option(label="Another model…")
    page.get_by_label("Name of the model").fill("newest")
    assert saved(page, project, agent.name).model == "newest"


def test_a_new_agent_is_tried_before_it_is_created(page, project, model):
    first, second = unique("rule"), unique("rule")
    page.goto(project.url("new-agent/review"))
    form, pane = (page.locator(each).bounding_box() for each in ("#agent-form", "#trial"))
    assert (pane["x"] > form["x"] + form["width"]) == (page.viewport_size["width"] > 1000)
    page.get_by_label("Title").fill("Night Owl")
    page.get_by_label("Instructions").fill(first)
    page.get_by_label("Suggested first questions").fill("Who is awake?")
    if page.viewport_size["width"] < 1000:
        press(page, "Try the draft")
    expect(page.get_by_label("Message to the draft")).to_be_in_viewport()
    press(page, "Who is awake?")
    press(page, "Send")
    expect(answers(page)).to_have_text("done")
    expect(page.locator(".reply .byline")).to_contain_text("Night Owl")

    page.get_by_label("Instructions").fill(second)
    capability(page, "Write documents").get_by_label("Ask me first").check()
    try_out(page, script(call("write_file", path="a.txt", content="hoot"), {"say": "Written"}))
    press(page, "Approve")
    expect(answers(page).last).to_have_text("Written")
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="a.txt").first.click()
    expect(opened.value.locator("main")).to_contain_text("hoot")
    opened.value.close()
    sent = model.requests(second)[0]["body"]
    assert "Who is awake?" in sent and first not in sent
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    press(page, "Start over")
    expect(page.locator(".turn")).to_have_count(0)
    try_out(page, script({"say": "Afresh"}))
    expect(answers(page)).to_have_text(["Afresh"])
    assert "Who is awake?" not in model.requests(second)[-1]["body"]
    assert [agent["name"] for agent in project.agents()] == ["assistant"]
    assert saved(page, project, "night-owl", "Create the agent").instructions == second


def test_losing_access_during_a_trial_loses_nothing_that_was_typed(hall, project, browsing):
    browsing.expect_error("status (of )?40[34]")
    page = browsing.open(hall, email := hall.new_user(project))
    page.goto(project.url("agents/assistant/settings"))
    page.get_by_label("Instructions").fill("An hour of work")
    try_out(page, "Hello")
    expect(answers(page)).to_have_text("done")

    hall.inside(seed.set_role, project.id, email, "viewer")
    page.get_by_label("Message to the draft").fill("Still there?")
    press(page, "Send")
    expect(page.locator("#toast")).to_contain_text("does not allow this")
    expect(page.get_by_label("Message to the draft")).to_have_value("Still there?")

    hall.inside(roles.remove_member, Actor.system(project.id), hall.inside(users.get_by_email, email).id)
    expect(page.locator("#trial")).to_contain_text("no longer updates")

    page.context.clear_cookies()
    press(page, "Start over")
    expect(page.locator("#toast")).to_contain_text("You are signed out")
    expect(page.get_by_label("Instructions")).to_have_value("An hour of work")
