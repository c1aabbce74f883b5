import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select, update

from jobs import schedules as scheduler
from webapp.core.agents import folders
from webapp.core.chats import cancellation, channels, tasks
from webapp.core.chats.tasks import Source
from webapp.core.inbox import inbox
from webapp.core.schedules import firing, registry
from webapp.core.schedules.tables import Execution, Schedule
from webapp.core.workspaces import deletion, intake, workspaces
from webapp.infra import clock
from webapp.infra.db import store
from webapp.infra.errors import Conflict, NotFound


def define(actor, *entries, agent="reporter"):
    listed = [{"id": "daily", "cron": "0 0 8 1 1 *", "message": "Report"} | entry for entry in entries]
    folders.save(actor, agent, {"AGENT.md": f"---\nschedules: {json.dumps(listed)}\n---\nReport."})


def daily(actor):
    return registry.get_by_name(actor.project_id, "reporter:daily")


def make_due(ago=clock.SECOND):
    store.execute(update(Schedule).values(next_run_at=clock.now() - ago))


def outcomes(actor):
    return [execution.outcome for execution in store.scalars(registry.select_history(daily(actor)))]


def all_tasks(actor):
    return tasks.list_page(actor)[0]


def test_a_slot_fires_once_however_many_workers_try(actor):
    define(actor, {})
    make_due()
    (seen,) = firing.due()
    with ThreadPoolExecutor(6) as workers:
        list(workers.map(firing.fire, [seen] * 6))
    (task,) = all_tasks(actor)
    assert (task.content, task.channel_key, task.attended) == ("Report", "schedule:reporter:daily", True)
    assert outcomes(actor) == ["running"] and not firing.due()


def test_a_worker_that_fails_while_firing_leaves_the_slot_due_and_the_others_unharmed(actor, monkeypatch):
    define(actor, {}, {"id": "other", "message": "Other"})
    make_due()
    accept = intake.accept

    def breaking(actor, place, content, **options):
        task = accept(actor, place, content, **options)
        assert content != "Report"
        return task

    monkeypatch.setattr(intake, "accept", breaking)
    scheduler.fire_due()
    assert [task.content for task in all_tasks(actor)] == ["Other"]
    assert [schedule.key for schedule in firing.due()] == ["daily"]


def test_one_run_stands_for_all_that_downtime_missed(actor):
    define(actor, {"cron": "@daily"})
    make_due(ago=30 * clock.DAY)
    scheduler.fire_due()
    scheduler.fire_due()
    assert outcomes(actor) == ["running"] and daily(actor).next_run_at > clock.now()


def test_a_slot_that_finds_the_last_run_unfinished_is_recorded_as_skipped(actor):
    define(actor, {})
    for _slot in range(2):
        make_due()
        scheduler.fire_due()
    tasks.transition(all_tasks(actor)[0], tasks.Status.FAILED, "The model is away")
    ((schedule, last),) = store.rows(registry.select_all(actor.project_id))
    assert (schedule.run_count, last.outcome, last.error) == (1, "failed", "The model is away")
    make_due()
    scheduler.fire_due()
    assert outcomes(actor) == ["running", "skipped", "failed"]


def test_a_schedule_works_in_its_workspace_and_never_revives_a_deleted_one(actor):
    room = workspaces.create(actor, name="Sales")
    define(actor, {"workspace": "Sales"})
    task = firing.run_now(actor, daily(actor), attended=True)
    assert (task.channel_id, task.assignee_id) == (channels.group(actor.project_id, room.id).id, daily(actor).agent_id)
    deletion.delete(actor, room.id)
    for _slot in range(2):
        make_due()
        scheduler.fire_due()
    assert outcomes(actor) == ["failed", "failed", "stopped"] and len(all_tasks(actor)) == 1
    (item,) = store.scalars(inbox.select_rows(actor))
    assert "“Sales” does not exist" in item.title


def test_off_outlasts_edits_until_the_file_says_otherwise(actor):
    define(actor, {})
    registry.set_enabled(actor, daily(actor), False)
    define(actor, {"cron": "@daily"})
    assert (daily(actor).enabled, daily(actor).next_run_at) == (False, None)
    define(actor, {"enabled": False})
    define(actor, {"enabled": True})
    assert daily(actor).next_run_at > clock.now()


def test_an_edit_keeps_a_due_slot_unless_it_changes_the_time(actor):
    define(actor, {})
    make_due()
    define(actor, {"message": "Be brief"})
    assert [schedule.message for schedule in firing.due()] == ["Be brief"]
    (seen,) = firing.due()
    define(actor, {"zone": "Asia/Tokyo"})
    firing.fire(seen)
    assert not firing.due() and not all_tasks(actor)


def test_schedules_go_with_their_entry_and_rest_with_their_agent(actor):
    define(actor, {}, {"id": "other"})
    define(actor, {})
    assert store.scalars(select(Schedule.key).filter_by(archived=False)) == ["daily"]
    make_due()
    folders.archive(actor, "reporter")
    assert not firing.due() and not store.rows(registry.select_all(actor.project_id))
    with pytest.raises(NotFound):
        daily(actor)


def test_a_bare_id_works_while_one_agent_has_it(actor):
    define(actor, {})
    assert registry.get_by_name(actor.project_id, "daily").full_id == "reporter:daily"
    define(actor, {}, agent="second")
    with pytest.raises(Conflict, match="reporter:daily"):
        registry.get_by_name(actor.project_id, "daily")


def test_old_history_goes_but_not_a_run_that_has_not_ended(actor):
    define(actor, {})
    for _slot in range(2):
        make_due()
        scheduler.fire_due()
    store.execute(update(Execution).values(started_at=0))
    firing.purge_history()
    assert outcomes(actor) == ["running"]


@pytest.mark.sqlite_only
def test_the_page_edits_and_deletes_the_entry_in_the_agents_file(actor, admin_client):
    define(actor, {})
    page = f"/p/{actor.project_id}/schedules/{daily(actor).id}"
    admin_client.post(f"{page}/edit", data={"cron": "0 0 9 * * *", "zone": "Europe/Paris", "message": "yes: no"})
    assert "Every day at 9:00 (Europe/Paris)" in admin_client.get(page).text and daily(actor).message == "yes: no"
    agent_id = daily(actor).agent_id
    admin_client.post(f"{page}/delete")
    assert b"cron" not in folders.get_files(agent_id)["AGENT.md"] and admin_client.get(page).status_code == 404


def test_a_run_in_a_workspace_is_retried_by_the_same_agent(actor):
    define(actor, {"workspace": "General"})
    stopped = cancellation.cancel(actor, firing.run_now(actor, daily(actor), attended=True).id)
    assert intake.retry(actor, stopped.id, Source.PAGE).assignee_id == daily(actor).agent_id
