"""From the set-up link to a model's first answer, in at most five screens."""

import re
from urllib.parse import urlsplit

from playwright.sync_api import expect

from harness.chat import say
from harness.keyboard import activate, enter
from harness.model import call, script
from harness.seed import EMAIL, PASSWORD
from harness.waiting import until

KEY = "sk-journey-key-5678"
# Notes each text that the answer has while it is being written, so that a slow machine misses none.
WATCH = """() => {
  window.drafts = new Set();
  const record = (element) => drafts.add(element.textContent.trim());
  new MutationObserver(() => document.querySelectorAll(".streaming-text").forEach(record))
    .observe(document.body, { childList: true, subtree: true, characterData: true });
}"""


def test_a_newcomer_connects_a_model_and_watches_it_answer(new_hall, browsing, model):
    hall, screens = new_hall().start(), set()
    page = browsing.open(hall)
    page.on("framenavigated", lambda frame: screens.add(urlsplit(frame.url).path))

    page.goto(link := until(lambda: re.search(r"http\S+/setup\S+", hall.log()))[0])
    enter(page.get_by_label("E-mail"), EMAIL)
    enter(page.get_by_label("Password"), PASSWORD)
    activate(page.get_by_role("button", name="Create account"))
    expect(page.get_by_role("link", name="DeepSeek")).to_be_visible()
    demo_chat = page.get_by_role("link", name="Go on with the demo").get_attribute("href")

    other_tab = page.context.new_page()
    other_tab.goto(demo_chat)
    say(other_tab, "Hello")
    expect(other_tab.locator(".reply")).to_contain_text("This is the demo model")
    other_tab.close()

    activate(page.get_by_role("link", name="Another service"))
    enter(page.get_by_label("Address"), f" {model.url}/v1/chat/completions")
    enter(page.get_by_label("API key"), "bad-key-1234")
    activate(page.get_by_role("button", name="Connect"))
    expect(page.get_by_role("alert")).to_contain_text("did not accept the API key")
    expect(page.get_by_label("API key")).to_have_attribute("placeholder", "Kept as you typed it")
    expect(page.get_by_label("API format")).to_be_hidden()  # a wrong key opens no advanced settings
    enter(page.get_by_label("API key"), f"Bearer {KEY}")
    activate(page.get_by_role("button", name="Connect"))
    expect(page.get_by_text("is connected")).to_be_visible()
    expect(page.get_by_role("heading", level=1)).to_have_text("New chat")

    page.evaluate(WATCH)
    say(page, script(call("current_time"), {"words": 30, "gap": 0.06}))
    reply, answer = page.locator(".reply").last, " ".join(f"w{number}" for number in range(30))
    expect(reply.locator(".outcome")).to_have_text(answer)
    expect(reply.locator("details")).to_contain_text("Tell the time")
    expect(reply).not_to_contain_text("Demo model")
    drafts = set(page.evaluate("[...drafts]")) - {"", answer}
    assert drafts and all(map(answer.startswith, drafts))
    assert len(screens) <= 5 and KEY not in page.content() + hall.log()

    latecomer = browsing.open(hall)
    latecomer.goto(link)
    expect(latecomer.get_by_role("heading", name="Sign in")).to_be_visible()
