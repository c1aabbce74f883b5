import re

from playwright.sync_api import expect

from harness.chat import answers, box, press, say
from harness.model import call, script
from harness.seed import EMAIL
from harness.waiting import unique, until

ENDLESS_ANSWER = {"words": 5000, "gap": 0.02}
EXPOSE_CONNECTION = """
document.addEventListener("htmx:sse:after:connection", (event) => (window.connection = event.detail.connection));
"""


def test_an_answer_streams_in_below_its_tool_row(page, project, open_chat):
    open_chat(project.agent("current_time"))
    say(page, script(call("current_time"), ENDLESS_ANSWER))

    expect(page.locator(".streaming-text")).to_contain_text(re.compile(r"\w+ \w+ \w+"))
    row = page.locator(".step")
    expect(row).to_contain_text("Done")
    row.locator("summary").click()
    expect(row).to_contain_text(re.compile(r"current_time · \d+ ms"))
    expect(row.locator("pre")).to_contain_text("UTC")

    press(page, "Stop")
    expect(answers(page).last).to_contain_text("Stopped by")
    assert page.get_by_role("button", name="Copy the answer").get_attribute("data-copy").startswith("w0 w1")
    expect(page.locator(".reply .prose")).not_to_be_empty()
    expect(row.locator("pre")).to_be_visible()
    say(page, script({"say": "Still here"}))
    expect(answers(page).last).to_have_text("Still here")


def test_a_reload_or_a_dropped_stream_mid_answer_keeps_every_word_once(page, project, workspace, open_chat):
    agent = project.agent()
    open_chat(agent)
    task = project.send(agent.channel, script(ENDLESS_ANSWER), workspace)

    def words_in_order(at_least):
        seen = until(lambda: len(words := page.locator(".streaming-text").inner_text().split()) >= at_least and words)
        numbers = [int(re.sub(r"\D", "", word)) for word in seen[:-1]]
        assert numbers == list(range(len(numbers)))
        return len(seen)

    count = words_in_order(5)
    page.add_init_script(EXPOSE_CONNECTION)
    page.reload()
    count = words_in_order(count + 10)
    page.evaluate("connection.reader.cancel()")
    project.send(agent.channel, script({"say": "Sent meanwhile"}), workspace)
    words_in_order(count + 10)

    project.api.post(f"/tasks/{task['task_id']}/cancel")
    expect(answers(page).last).to_have_text("Sent meanwhile")
    expect(page.locator(".turn")).to_have_count(2)


def test_eight_tabs_all_load_and_catch_up(page, project, workspace, open_chat):
    agent = project.agent()
    open_chat(agent)
    tabs = [page, *(page.context.new_page() for _tab in range(7))]
    for tab in tabs[1:]:
        tab.goto(page.url)

    say(tabs[-1], script({"say": "Seen everywhere"}))

    for tab in tabs:
        expect(answers(tab)).to_have_text(["Seen everywhere"])


def test_a_draft_survives_composition_a_reload_and_a_lost_connection(page, browsing, project, open_chat):
    open_chat(project.agent())
    box(page).fill("你好")
    box(page).dispatch_event("keydown", {"key": "Enter", "isComposing": True, "bubbles": True})
    box(page).press("Shift+Enter")
    expect(box(page)).to_have_value("你好\n")

    browsing.expect_error("ERR_FAILED|Failed to fetch")
    page.route("**/messages", lambda route: route.abort(), times=1)
    box(page).press("Enter")
    expect(page.locator("#toast")).to_contain_text("cannot be reached")
    page.reload()
    expect(box(page)).to_have_value("你好\n")
    expect(page.locator(".turn")).to_have_count(0)

    box(page).press("Enter")
    expect(answers(page)).to_have_text(["done"])
    until(lambda: page.evaluate("Object.keys(localStorage).every((key) => !key.startsWith('draft:'))"))
    page.reload()
    expect(box(page)).to_be_empty()


def test_a_message_sent_again_after_a_lost_response_arrives_once(page, browsing, project, workspace, open_chat):
    open_chat(project.agent())
    browsing.expect_error("ERR_FAILED|Failed to fetch")
    page.route("**/messages", lambda route: (route.fetch(), route.abort()), times=1)
    say(page, "Order the cake")
    expect(page.locator("#toast")).to_contain_text("cannot be reached")
    expect(box(page)).to_have_value("Order the cake")
    box(page).press("Enter")

    say(page, "Order the cake")  # this one is meant
    say(page, script({"say": "The last"}))
    expect(answers(page)).to_have_text(["done", "done", "The last"])


def test_signing_out_leaves_no_draft_in_the_browser(page, open_chat):
    open_chat()
    box(page).fill("Not for the next person")
    assert page.evaluate("localStorage.length") == 1
    page.locator(".menu.up summary").click()
    press(page, "Sign out")
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    assert page.evaluate("localStorage.length") == 0


def test_an_answer_fetches_nothing_and_its_code_can_be_copied(page, model, project, open_chat):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    open_chat(project.agent())
    text = f'![chart]({model.url}/text?d=secret) <b hx-get="/secret" hx-trigger="load">x</b>'
    say(page, script({"say": text + "\n```python\nif a < 1: ...\n```"}))

    expect(answers(page).get_by_role("link", name="chart")).to_be_visible()
    expect(answers(page).locator("pre .k")).to_have_text("if")
    press(page, "Copy")
    expect(page.locator("#toast")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == "if a < 1: ..."
    assert not [url for url in asked if "secret" in url]


def test_the_group_chat_shows_who_was_picked_and_obeys_mentions_and_replies(page, project, open_chat):
    writer, analyst = project.agent(name="writer"), project.agent(name="analyst")
    open_chat()
    speakers = page.locator(".reply .byline strong")

    hand_off = call("hand_off", agent=writer.name, request="Polish this")
    say(page, script(hand_off, {"say": "The figures"}, note=f"PICK:{analyst.name}"))
    expect(answers(page)).to_have_text(["The figures"])
    expect(page.locator(".reply")).to_contain_text("The coordinator picked analyst")
    expect(page.locator(".reply")).to_contain_text("analyst asked writer for help")

    box(page).press_sequentially("@wri")
    expect(page.get_by_role("option")).to_have_count(1)
    box(page).press("Enter")
    expect(box(page)).to_have_value("@writer ")
    box(page).press("Enter")
    expect(speakers).to_have_text(["analyst", "writer"])

    page.get_by_role("button", name="Reply").first.click()
    say(page, f"PICK:{writer.name}")
    expect(speakers).to_have_text(["analyst", "writer", "analyst"])


def test_a_plan_is_revised_and_approved_and_another_is_rejected(page, project, open_chat):
    open_chat(project.agent("write_file"))
    page.get_by_label("Plan first").check()
    say(
        page,
        script(
            call("write_file", path="note.txt", content="Approved work"),
            call("finish_step", number=1),
            {"say": "Written"},
        ),
    )
    cards = page.locator(".plan")
    expect(page).to_have_title(re.compile(r"^\(1\) "))

    press(page, "Ask for changes")
    page.get_by_label("What should be different?").fill("Make it shorter")
    page.get_by_role("dialog").get_by_role("button", name="Send").click()
    expect(cards.first).to_contain_text("Make it shorter")
    expect(cards.nth(1)).to_contain_text("Revision 2")
    expect(page.locator(".file")).to_have_count(0)

    press(page, "Approve")
    expect(answers(page)).to_have_text(["Written"])
    expect(cards.nth(1).locator(".steps li").first).to_contain_text("Done")
    expect(cards.nth(1).locator(".steps li").last).to_contain_text("Not done")
    expect(page.locator(".file pre")).to_have_text("Approved work")

    say(page, script({"say": "Never said"}))
    press(page, "Reject")
    page.get_by_label("Why do you reject it?").fill("Too risky")
    page.get_by_role("dialog").get_by_role("button", name="Reject").click()
    expect(answers(page).last).to_have_text("The plan was rejected: Too risky")


def test_a_tool_that_asks_first_shows_its_arguments_and_can_be_skipped(page, project, open_chat):
    open_chat(project.agent("write_file", more="ask_first: [write_file]"))
    say(page, script(call("write_file", path="a.txt", content="<i>exact</i>"), {"echo": True}))

    expect(page.locator(".plan pre")).to_have_text(["a.txt", "<i>exact</i>"])
    press(page, "Skip")

    expect(answers(page)).to_contain_text("skip this call")
    expect(page.locator(".file")).to_have_count(0)


def test_a_failed_task_can_be_retried(page, project, open_chat):
    open_chat(project.agent())
    say(page, script({"say": "Second time lucky", "fail": 403, "times": 1}))
    expect(answers(page)).to_contain_text("This did not work")

    press(page, "Retry")

    expect(answers(page).last).to_have_text("Second time lucky")


def test_older_messages_come_on_demand_and_new_ones_do_not_move_a_reader(page, project, workspace, open_chat):
    agent = project.agent()
    project.finish([project.send(agent.channel, f"Message {number}", workspace) for number in range(23)][-1])
    open_chat(agent)
    expect(page.get_by_text("Message 22")).to_be_in_viewport()
    expect(page.locator(".turn")).to_have_count(20)

    press(page, "Show older messages")
    expect(page.locator(".question .pre-wrap")).to_have_text([f"Message {number}" for number in range(23)])
    expect(page.locator(".day")).to_have_count(1)
    project.send(agent.channel, newest := unique("news"), workspace)
    expect(page.get_by_text(newest)).to_be_attached()
    expect(page.get_by_text("Message 3", exact=True)).to_be_in_viewport()

    press(page, "Jump to the newest")
    expect(page.get_by_text(newest)).to_be_in_viewport()


def test_reasoning_is_folded_and_an_administrator_can_allow_a_refused_site(page, model, project, open_chat):
    open_chat(project.agent("http_get", model="reasoning"))
    say(page, script(call("http_get", url=f"{model.url}/text?say=hello"), {"say": "I may not"}))
    expect(answers(page)).to_have_text(["I may not"])
    expect(page.locator(".step")).to_contain_text("Failed")

    fold = page.locator(".fold", has_text="Reasoning").first
    expect(fold.locator("p")).to_have_count(0)
    fold.locator("summary").click()
    expect(fold.locator("p")).not_to_be_empty()

    press(page, "Allow")
    expect(page.locator("[data-request]")).to_contain_text("Resumed.")


def test_a_removed_member_loses_the_chat_that_they_have_open(hall, browsing, project, workspace):
    email = hall.new_user(project)
    page = browsing.open(hall, email)
    with page.expect_response("**/stream?*"):
        page.goto(project.url(f"workspaces/{workspace}"))
    browsing.expect_error("status (of )?404")

    admin = browsing.open(hall, EMAIL)
    admin.goto(project.url("members"))
    row = admin.get_by_role("listitem").filter(has_text=email)
    row.locator("summary").click()
    row.get_by_role("button", name="Remove").click()
    admin.get_by_role("dialog").get_by_role("button", name="Remove").click()

    expect(page.get_by_role("main")).to_contain_text("you are not one of its members")


def test_on_a_phone_a_memory_is_removed_only_after_a_confirmation(hall, browsing, project, workspace):
    project.use(project.agent("save_memory"), "save_memory", workspace, content="The launch is in May")
    page = browsing.open(hall, EMAIL, width=390, has_touch=True)
    page.goto(project.url("workspaces"))
    press(page, "Menu")
    page.get_by_role("navigation", name="Main").get_by_role("link", name="Research").click()
    page.get_by_role("link", name="Memory").click()
    page.get_by_text("Correct or remove", exact=True).click()

    press(page, "Remove")
    press(page, "Cancel")
    expect(page.get_by_role("listitem")).to_contain_text("The launch is in May")
    press(page, "Remove")
    page.get_by_role("dialog").get_by_role("button", name="Remove").click()

    expect(page.get_by_role("heading", name="Nothing remembered yet")).to_be_visible()
