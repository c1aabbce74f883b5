"""From the link that `serve` prints to a model's answer, word by word."""

import re

from playwright.sync_api import expect

from tests.support.backstage import EMAIL, PASSWORD
from tests.support.hall import MODEL_KEY
from tests.support.model import call, script
from tests.support.waiting import until

# Notes each text that the answer has while it is being written, so that a slow machine misses none.
WATCH = """() => {
  window.drafts = new Set();
  new MutationObserver(() => document.querySelectorAll(".words").forEach((box) => drafts.add(box.textContent.trim())))
    .observe(document.body, { childList: true, subtree: true, characterData: true });
}"""


def test_the_printed_link_leads_to_a_streamed_answer_in_four_screens(new_hall, model, browsing):
    hall = new_hall().start()
    link = until(lambda: re.search(r"http://\S+/setup\?token=\w+", hall.log()))[0]
    page, screens = browsing.open(hall), []
    page.on("domcontentloaded", lambda _page: screens.append(page.url))

    page.goto(link)
    page.get_by_label("E-mail").fill(EMAIL)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Create account").click()

    page.get_by_role("link", name="Another service").click()
    page.get_by_label("Address", exact=True).fill(f"{model.url}/v1")
    page.get_by_label("API key").fill(MODEL_KEY)
    page.get_by_role("button", name="Connect").click()

    page.wait_for_url("**/workspaces/**")
    page.evaluate(WATCH)
    page.get_by_label("Message", exact=True).fill(script(call("current_time"), {"words": 30, "gap": 0.06}))
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Copy the answer")).to_be_attached()
    expect(page.locator("details.step")).to_contain_text("current_time")

    answer = page.locator(".reply .outcome").inner_text().strip()
    drafts = [draft for draft in page.evaluate("[...drafts]") if draft and draft != answer]
    assert len(answer.split()) == 30 and drafts and all(answer.startswith(draft) for draft in drafts)
    assert len(screens) == 4

    latecomer = browsing.open(hall)
    latecomer.goto(link)
    expect(latecomer.get_by_role("heading", name="Sign in")).to_be_visible()
