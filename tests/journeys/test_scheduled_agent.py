"""From one sentence to a scheduled agent whose notice reaches the team's chat."""

import json
import re

from playwright.sync_api import expect

from harness.keyboard import activate, enter
from harness.model import call, script
from harness.waiting import unique, until

JARGON = re.compile(r"yaml|\bcron\b|whitelist", re.IGNORECASE)
SENTENCE = "Every weekday at 8, summarise this site and send it to our team chat."


def draft_for(site, summary):
    steps = script(call("fetch_webpage", url=site), call("notify", content=summary), {"echo": True})
    return (
        "---\nname: site-digest\ntitle: Site digest\ndescription: Summarises a site for the team.\n"
        "tools: [fetch_webpage, notify]\n"
        'schedules:\n  - {id: morning, cron: "0 8 * * MON-FRI", zone: Europe/Paris, message: Send the summary.}\n'
        f"---\n\nRead {site} and send a summary to the team chat.\n\n{steps}\n"
    )


def test_one_sentence_becomes_a_scheduled_agent_whose_notice_reaches_a_webhook(page, project, model):
    headline, summary = unique("headline"), unique("summary")
    # The escape keeps the scripted model from playing the agent's script while it drafts.
    answer = json.dumps([{"say": draft_for(f"{model.url}/text?say={headline}&times=1", summary)}])
    wish = f"{SENTENCE} SCRIPT:" + answer.replace("SCRIPT:", "SCRIPT\\u003a")

    def sees(words):
        expect(page.locator("main")).to_contain_text(words)
        assert not JARGON.search(page.locator("main").inner_text())

    page.goto(project.url("agents"))
    activate(page.get_by_role("link", name="New agent"))
    sees("What should it do?")
    enter(page.get_by_label("What should it do?"), wish)
    activate(page.get_by_role("button", name="Draft the agent"))

    sees("Review the new agent")
    page.reload()
    review = page.locator("#summary")
    expect(review).to_contain_text("Every weekday at 8:00")
    expect(review).to_contain_text(f"127.0.0.1:{model.port}")
    activate(review.get_by_role("button", name="Create the agent"))

    sees("Not allowed yet")
    activate(page.get_by_role("button", name="Allow 127.0.0.1"))
    sees("Allowed")
    expect(page.locator("#waiting")).to_have_text("")
    activate(page.get_by_role("link", name="webhook"))
    enter(page.get_by_label("address"), f"{model.url}/sink/team")
    activate(page.get_by_role("button", name="Save and send a test"))

    activate(page.get_by_role("link", name="Back to the agent"))
    sees("At a glance")
    sees("Team chat")
    activate(page.get_by_role("button", name="Run now"))
    (notice,) = until(lambda: model.sink_posts(summary), 45)
    assert (notice["path"], json.loads(notice["body"])["content"]) == ("/sink/team", summary)
    messages = json.loads(model.requests(summary)[-1]["body"])["messages"]
    assert any(message["role"] == "tool" and headline in message["content"] for message in messages)


def test_a_blank_form_makes_an_agent_with_a_schedule_and_a_tool_that_asks_first(page, project):
    page.goto(project.url("new-agent/review"))
    page.get_by_label("Title").fill("Night Owl")
    page.get_by_text("Add a schedule", exact=True).click()
    page.get_by_label("Repeat").select_option(label="Every day")
    page.get_by_label("Time", exact=True).fill("23:30")
    page.get_by_text("Advanced: single tools").click()
    page.get_by_role("group", name="Read web pages").get_by_label("Ask first").check()
    page.get_by_role("button", name="Create the agent").click()
    for words in ("Every day at 23:30", "Read web pages (asks first)", "@night-owl"):
        expect(page.locator("main")).to_contain_text(words)
