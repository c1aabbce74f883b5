"""Reloads, old tabs and Back lose nothing, and do nothing twice."""

from playwright.sync_api import expect

from harness.api import data
from harness.builds import RemoteBuild
from harness.chat import answers, box, press, say
from harness.model import call, script
from harness.seed import EMAIL, PASSWORD


def test_a_draft_comes_back_with_its_plan_first_tick(page, project, open_chat):
    open_chat(project.agent())
    box(page).fill("Delete the old files")
    page.get_by_label("Plan first").check()
    page.goto(page.url)
    expect(box(page)).to_have_value("Delete the old files")
    expect(page.get_by_label("Plan first")).to_be_checked()


def test_a_message_whose_answer_was_cut_off_is_not_doubled_after_a_reload(page, browsing, project, open_chat):
    open_chat(project.agent())
    browsing.expect_error("ERR_|Failed to fetch")
    page.route("**/messages", lambda route: (route.fetch(), route.abort()), times=1)
    say(page, "Pay the bill")
    expect(answers(page)).to_have_text(["done"])
    page.goto(page.url)
    expect(box(page)).to_have_value("Pay the bill")
    with page.expect_response("**/messages"):
        box(page).press("Enter")
    say(page, "Pay the bill")  # typed anew, it is a new message
    expect(answers(page)).to_have_text(["done", "done"])
    page.reload()
    expect(page.locator(".turn")).to_have_count(2)


def test_an_open_tab_loses_a_deleted_chat_and_does_not_revive_it(page, browsing, project, workspace, open_chat):
    open_chat(project.agent())
    say(page, "A private matter")
    expect(answers(page)).to_have_text(["done"])
    data(project.api.delete(f"/workspaces/{workspace}"))
    expect(page.locator("#turns")).to_have_text("This chat has been deleted.")
    browsing.expect_error("404")
    say(page, "Still there?")
    expect(page.get_by_text("This workspace has been deleted.").first).to_be_visible()
    expect(box(page)).to_have_value("Still there?")
    assert project.api.get(f"/workspaces/{workspace}").status_code == 404


def test_a_question_in_a_plan_is_answered_on_its_card_and_a_skipped_tool_says_so(page, project, open_chat):
    open_chat(project.agent("ask_user", "write_file", more="ask_first: [write_file]"))
    page.get_by_label("Plan first").check()
    say(
        page,
        script(call("write_file", path="a", content="x"), call("ask_user", question="Which year?"), {"echo": True}),
    )
    press(page, "Approve")
    press(page, "Skip")
    page.get_by_label("Your answer").fill("1999")
    page.locator(".plan.waiting").get_by_role("button", name="Send").click()
    expect(answers(page)).to_contain_text(["answers: 1999"])
    expect(page.locator(".step").first).to_contain_text("Skipped")
    expect(page.locator(".steps li")).to_contain_text(["Not done", "Not done"])


def test_an_older_file_card_says_that_its_file_has_changed_or_gone(page, project, workspace, open_chat):
    agent = project.agent("write_file", "move_file")
    for path in ("changed.txt", "moved.txt", "changed.txt"):
        project.use(agent, "write_file", workspace, path=path, content="x")
    project.use(agent, "move_file", workspace, **{"from": "moved.txt", "to": "new.txt"})
    open_chat(agent)
    for card, note, downloads in zip(
        page.locator(".file").all(), ("has changed", "moved or deleted", "x", "x"), (1, 0, 1, 1), strict=True
    ):
        card.scroll_into_view_if_needed()
        expect(card.locator(".aside, pre").first).to_contain_text(note)
        expect(card.get_by_role("link", name="Download")).to_have_count(downloads)


def test_an_archived_agents_chat_stays_on_its_tab(page, project, workspace):
    talked, silent = project.agent(), project.agent()
    project.ask(talked.channel, "Remember me", workspace)
    for agent in (talked, silent):
        data(project.v1.delete(f"/agents/{agent.name}"))
    page.goto(project.url(f"workspaces/{workspace}/agents"))
    expect(page.get_by_role("link", name=silent.name)).to_have_count(0)
    page.get_by_role("link", name=talked.name).click()
    expect(page.locator(".question")).to_contain_text("Remember me")


def test_the_schedule_picker_saves_what_it_shows_after_back(page, project):
    page.goto(project.url("schedules/new"))
    page.get_by_label("Repeat").select_option("daily")
    page.get_by_label("Time", exact=True).fill("06:30")
    page.goto(project.url("tasks"))
    page.go_back()
    expect(page.locator("[data-picker] [aria-live]")).to_contain_text("Every day at 6:30")
    press(page, "Save")
    expect(page.get_by_text("The schedule is saved.")).to_be_visible()
    assert [each["cron"] for each in data(project.v1.get("/schedules"))] == ["0 30 6 * * *"]


def test_looking_at_add_a_schedule_adds_none(page, project):
    page.goto(project.url("agents/assistant/settings"))
    page.get_by_text("Add a schedule").dblclick()
    press(page, "Save")
    expect(page.get_by_text("The agent is saved.")).to_be_visible()
    assert data(project.v1.get("/schedules")) == []


def test_a_second_sign_in_tab_and_an_old_sign_out_work(hall, browsing):
    first = browsing.open(hall)
    second = first.context.new_page()
    for tab in (first, second):
        tab.goto("/auth/sign-in")
    for tab in (first, second):
        tab.get_by_label("E-mail").fill(EMAIL)
        tab.get_by_label("Password", exact=True).fill(PASSWORD)
        press(tab, "Sign in")
        expect(tab.get_by_role("link", name="Agents", exact=True)).to_be_visible()
    first.locator("form[action*=sign-out]").evaluate("form => form.submit()")
    expect(first.get_by_role("heading", name="Sign in")).to_be_visible()


def test_an_upload_past_the_limit_is_refused_before_it_is_sent(page, project, workspace, tmp_path):
    with (large := tmp_path / "large.bin").open("wb") as file:
        file.truncate(55 * 2**20)
    page.goto(project.url(f"files/workspace-{workspace}"))
    page.locator("input[type=file]").set_input_files(large)
    expect(page.get_by_text("An upload can be 50 MB at most.")).to_be_visible()


def test_a_builds_follow_up_outlasts_a_change_of_tab(page, hall):
    build = RemoteBuild(hall, hall.sign_in(), {"say": "Nothing."})
    build.run()
    page.goto(build.path)
    page.get_by_label("What should change?").fill("Make it blue")
    page.get_by_role("link", name="Changes").click()
    page.get_by_role("link", name="Live").click()
    expect(page.get_by_label("What should change?")).to_have_value("Make it blue")
