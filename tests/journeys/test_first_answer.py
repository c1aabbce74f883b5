"""From the set-up link to a model's first answer, in at most five screens."""

import re
from urllib.parse import urlsplit

from playwright.sync_api import expect

from tests.support.backstage import EMAIL, PASSWORD
from tests.support.chat import say
from tests.support.model import call, script
from tests.support.waiting import until

KEY = "sk-journey-key-5678"


def test_a_newcomer_connects_a_model_and_watches_it_answer(new_hall, browsing, model):
    hall, screens = new_hall().start(), set()
    page = browsing.open(hall)
    page.on("framenavigated", lambda frame: screens.add(urlsplit(frame.url).path))

    page.goto(until(lambda: re.search(r"http\S+/setup\S+", hall.log()))[0])
    page.locator("[name=email]").fill(EMAIL)
    page.locator("[name=password]").fill(PASSWORD)
    page.get_by_role("button", name="Create account").click()
    expect(page.get_by_role("link", name="DeepSeek")).to_be_visible()
    demo_chat = page.get_by_role("link", name="Go on with the demo").get_attribute("href")

    other_tab = page.context.new_page()
    other_tab.goto(demo_chat)
    say(other_tab, "Hello")
    expect(other_tab.locator(".reply")).to_contain_text("This is the demo model")
    other_tab.close()

    page.get_by_role("link", name="Another service").click()
    page.get_by_label("Address").fill(f" {model.url}/v1/chat/completions")
    page.get_by_label("API key").fill("bad-key-1234")
    page.get_by_role("button", name="Connect").click()
    expect(page.get_by_role("alert")).to_contain_text("did not accept the API key")
    expect(page.get_by_label("API key")).to_have_value("bad-key-1234")
    page.get_by_label("API key").fill(f"Bearer {KEY}")
    page.get_by_role("button", name="Connect").click()
    expect(page.get_by_text("is connected")).to_be_visible()
    assert urlsplit(page.url).path == demo_chat

    say(page, script(call("current_time"), {"words": 30, "gap": 0.05}))
    reply = page.locator(".reply").last
    expect(reply.locator(".words")).to_contain_text("w0")
    expect(reply.get_by_role("button", name="Copy the answer")).to_be_attached()
    expect(reply).to_contain_text(" ".join(f"w{number}" for number in range(30)))
    expect(reply.locator("details")).to_have_count(1)
    expect(reply).not_to_contain_text("Demo model")
    assert len(screens) <= 5 and KEY not in page.content() + hall.log()
