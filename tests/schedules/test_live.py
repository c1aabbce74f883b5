import json

import pytest
from playwright.sync_api import expect

from harness import seed
from harness.api import assert_error, data
from harness.model import call, script
from harness.waiting import until


def scheduled(project, *tools, cron="@yearly", message="Report", zone="UTC", **more):
    agent = project.agent(*tools, **more)
    entry = json.dumps([{"id": "job", "cron": cron, "message": message, "zone": zone}])
    text = data(project.v1.get("/workspace/file", params={"path": f"agents/{agent.name}/AGENT.md"}))
    data(
        project.v1.put(
            f"/agents/{agent.name}", json={"agentMarkdown": text.replace("\n", f"\nschedules: {entry}\n", 1)}
        )
    )
    return f"/schedules/{agent.name}:job"


def test_a_waiting_run_is_skipped_over_and_holds_up_no_other_schedule(project):
    asking = script(call("current_time"), "Done")
    waiting = scheduled(project, "current_time", cron="* * * * * *", message=asking, more="ask_first: [current_time]")
    quick = scheduled(project, cron="* * * * * *")
    until(lambda: sum(run["success"] for run in data(project.v1.get(f"{quick}/executions"))) >= 2)
    skipped = until(lambda: data(project.v1.get(f"{waiting}/executions?limit=1")))
    assert [(run["status"], run["success"], run["runId"]) for run in skipped] == [("skipped", False, None)]
    for path in (waiting, quick):
        listed = data(project.v1.put(path, json={"enabled": False}))
    assert {(view["enabled"], view["nextRunAt"], view["lastStatus"]) for view in listed} == {
        (False, None, None),
        (False, None, "success"),
    }
    slots = [run["dueAt"] for run in data(project.v1.get(f"{quick}/executions"))]
    assert slots == sorted(set(slots), reverse=True)


def test_run_now_waits_for_the_run_and_says_why_it_failed(hall, project):
    path = scheduled(project)
    (run,) = data(project.v1.post("/schedules/job/run"))
    assert (
        run["success"] and data(project.v1.get(f"/sessions/{run['sessionId']}"))["messages"][0]["content"] == "Report"
    )
    broken = scheduled(project, provider="absent")
    assert "absent" in assert_error(project.v1.post(f"{broken}/run"), 502)
    assert "absent" in data(project.v1.get(f"{broken}/executions?limit=0"))[0]["errorMessage"]
    assert_error(project.v1.put(path, json={}), 400)
    assert_error(hall.main.v1.get(f"{path}/executions"), 404)
    assert_error(hall.key(project.id, ["employees:read"]).v1.post(f"{path}/run"), 403)


@pytest.mark.sqlite_only
def test_a_refused_form_comes_back_with_what_was_typed(admin_client, project_id):
    typed = {"agent": "assistant", "message": "<b>News</b>", "cron": "0 61 * * * *", "zone": "Asia/Tokyo"}
    answer = admin_client.post(f"/p/{project_id}/schedules/new", data=typed)
    assert answer.status_code == 422 and "Minutes go from 0 to 59" in answer.text
    assert 'value="0 61 * * * *"' in answer.text and "&lt;b&gt;News" in answer.text


def test_a_person_picks_a_time_runs_it_and_opens_the_log(hall, browsing, project):
    page = browsing.open(hall, seed.EMAIL, timezone_id="Asia/Tokyo")
    page.goto(project.url("schedules"))
    page.get_by_role("link", name="New schedule").click()
    outlook = page.locator("[data-picker] [aria-live]")
    expect(outlook).to_contain_text("Every weekday at 8:00")
    expect(page.get_by_label("Time zone")).to_have_value("Asia/Tokyo")
    page.get_by_label("What should it do?").fill("Sum up the week")
    page.get_by_label("Repeat").select_option("weekly")
    page.get_by_label("Time", exact=True).fill("17:30")
    for day in ("Monday", "Tuesday", "Wednesday", "Thursday"):
        page.get_by_label(day).uncheck()
    page.get_by_label("Time zone").select_option("UTC")
    expect(outlook).to_contain_text("Every Friday at 17:30 (UTC)")
    expect(outlook.locator("time")).to_contain_text(["2:30"] * 5)
    page.get_by_label("Where it works").select_option(label="General")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("button", name="Turn off").click()
    page.get_by_role("button", name="Run now").click()
    expect(page.locator("#history")).to_contain_text("Done")
    (view,) = data(project.v1.get("/schedules"))
    assert (view["cron"], view["enabled"], view["name"]) == ("0 30 17 * * 5", False, "sum-up-the-week")
    page.locator("#history a").click()
    expect(page.locator("main")).to_contain_text("Sum up the week")


@pytest.mark.parametrize("zone", ["GMT+08:00", "asia/shanghai"])
def test_a_schedule_runs_in_any_zone_that_can_be_saved(project, zone):
    (run,) = data(project.v1.post(f"{scheduled(project, zone=zone)}/run"))
    assert run["success"]
