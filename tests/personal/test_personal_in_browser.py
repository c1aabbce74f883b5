import re

import pytest
from playwright.sync_api import expect

from harness.builds import RemoteBuild
from harness.chat import answers, box, press, say
from harness.model import call, script
from harness.person import Person
from harness.seed import EMAIL

WIDE, NARROW = 1280, 390


def from_menu(page, name):
    page.locator("#chat-header summary").click()
    page.locator("#chat-header .menu-items").get_by_text(name, exact=True).click()


@pytest.mark.parametrize("width", [WIDE, NARROW])
def test_a_chat_from_signing_in_to_deleting(hall, project, author, browsing, width):
    agent = project.agent(more="suggestions: [Where is the handbook]")
    page = browsing.open(hall, author.email, width=width)
    page.goto("/")
    heading, sidebar = page.get_by_role("heading", level=1), page.locator("#main-links")
    expect(heading).to_have_text("New chat")
    links = ["New chat", "Search", "Inbox", "General", "All workspaces"]
    expect(sidebar.locator("a")).to_have_text(links)

    box(page).fill("Kept while I choose")
    page.get_by_role("link", name=agent.name).click()
    expect(page.get_by_role("button", name="Where is the handbook")).to_be_visible()
    expect(box(page)).to_have_value("Kept while I choose")
    say(page, script({"say": "Booked"}, note="Plan the offsite"))
    expect(answers(page)).to_have_text("Booked")
    expect(heading).to_contain_text("Plan the offsite")
    expect(sidebar).to_contain_text("Plan the offsite")
    expect(page.get_by_text("Only you can see this chat.")).to_be_in_viewport()

    box(page).fill("A draft")
    from_menu(page, "Rename")
    page.get_by_label("Title").fill(" ")
    press(page, "Save")
    expect(page.get_by_role("alert").first).to_contain_text("Give the chat a title")
    page.get_by_label("Title").fill("<b>Offsite</b>")
    press(page, "Save")
    expect(heading).to_have_text("<b>Offsite</b>")
    expect(box(page)).to_have_value("A draft")
    from_menu(page, "Pin")
    expect(page.locator("#chat-header")).to_contain_text("Unpin")
    pinned = page.url

    page.goto(project.url("chat"))
    expect(box(page)).to_have_value("")
    say(page, f"@{agent.name} " + script({"say": "Second"}))
    expect(answers(page)).to_have_text("Second")
    expect(page.locator("#own-chats a")).to_have_text(["<b>Offsite</b>", re.compile(agent.name), "All your chats"])

    page.goto(pinned)
    stale = page.context.new_page()
    stale.goto(pinned)
    browsing.expect_error("status of 404")
    from_menu(page, "Delete")
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page.get_by_role("main")).to_contain_text("The chat was deleted.")
    expect(stale.locator("#turns")).to_contain_text("This chat has been deleted.")
    say(stale, "Too late")
    expect(box(stale)).to_have_value("Too late")


@pytest.mark.parametrize("width", [WIDE, NARROW])
def test_editing_and_regenerating(hall, project, author, browsing, width):
    project.agent(model="other")
    chat = author.new_chat(project.agent("write_file", "current_time"))
    chat.ask(script(call("current_time"), call("write_file", path="a.md", content="a"), {"say": "First"}))
    page = browsing.open(hall, author.email, width=width)
    page.goto(project.url(chat.path))
    line = page.locator(".step > summary:visible")
    expect(line).to_have_text([re.compile(r"2 steps\s+Done")])
    line.click()
    expect(line).to_have_count(3)

    press(page, "Edit the message")
    expect(page.locator("[data-version]")).to_contain_text("may do it again")
    press(page, "Cancel")
    press(page, "Edit the message")
    page.get_by_label("Your message").fill(script({"say": "Second"}))
    page.get_by_role("button", name="Send again").dblclick()
    expect(answers(page)).to_have_text(["Second"])
    expect(page.get_by_text("has not been undone")).to_be_visible()

    press(page, "Regenerate with another model")
    page.get_by_label("Model", exact=True).select_option("scripted/other")
    page.locator("[data-version]").get_by_role("button", name="Regenerate").click()
    expect(page.locator(".reply .byline")).to_contain_text("other")
    expect(answers(page)).to_have_text(["Second"])
    page.get_by_text("Earlier versions").click()
    expect(answers(page)).to_have_text(["First", "Second", "Second"])
    assert len(chat.tasks) == 3

    say(page, script({"say": "Later"}))
    expect(answers(page).last).to_have_text("Later")
    expect(page.get_by_role("button", name="Regenerate", exact=True)).to_have_count(1)
    page.get_by_role("button", name="Regenerate with another model").first.click()
    expect(page.locator("[data-version]")).to_contain_text("set aside too")


@pytest.mark.parametrize("locale", ["zh-CN", "ja-JP", "ru-RU"])
def test_a_personal_chat_speaks_the_readers_language_on_a_phone(hall, project, author, browsing, locale):
    chat = author.new_chat(project.agent("write_file"))
    chat.replace(chat.ask(script(*[call("write_file", path="a", content="1")] * 2, {"say": "1"})))
    chat.settle()
    english, page = (browsing.open(hall, author.email, width=NARROW, locale=each) for each in ("en-US", locale))
    for path in ("chat", "my-chats", chat.path, f"{chat.path}/title", f"{chat.path}/copy"):
        lines = []
        for tab in (english, page):
            tab.goto(project.url(path))
            lines.append({line.strip() for line in tab.locator("body").text_content().splitlines()})
        untranslated = [line for line in lines[0] & lines[1] if " " in line and "SCRIPT" not in line]
        assert [line for line in untranslated if not re.search(r"\d|test agent|helpful", line)] == [], path
        assert page.evaluate("document.documentElement.scrollWidth") <= NARROW


def test_opening_a_build_keeps_ones_workspaces_and_starting_page(hall, project, browsing):
    owner = Person(hall, project, email=EMAIL)
    build, page = RemoteBuild(hall, hall.sign_in(), {"say": "Done"}), browsing.open(hall, owner.email)
    page.goto(project.url())
    page.goto(build.path)
    sidebar = page.locator("#main-links")
    own_workspaces = sidebar.locator(f'a[href^="/p/{project.id}/workspaces/"]', has_text="General")
    expect(own_workspaces).to_be_visible()

    sidebar.locator("summary").first.click()
    sidebar.locator(".nav-fold").get_by_role("link", name="Agents").click()
    assert project.id not in page.url
    expect(own_workspaces).to_be_visible()
    page.goto("/")
    expect(page).to_have_url(project.url("chat"))
