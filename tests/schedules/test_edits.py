"""A schedule and its history outlive other people's edits, restored versions and imports."""

import io

import pytest

from harness.forms import OpenForm
from webapp.core.accounts.access import Actor
from webapp.core.admin import project_creation
from webapp.core.agents import folders, roster, versions
from webapp.core.authoring import bundles, editing, memory_file, transfer
from webapp.core.authoring.warnings import ProjectResources
from webapp.core.chats import cancellation, memory
from webapp.core.schedules import firing, registry
from webapp.core.workspaces import workspaces
from webapp.infra.db import store

DAILY = {"cron": "0 0 8 * * *", "zone": "UTC", "message": "Report the weather"}


def live(actor):
    return {each.title: each for each in store.scalars(registry.select_all(actor.project_id))}


def add(actor, **fields):
    key = editing.set_schedule(actor, "assistant", None, DAILY | fields)
    return registry.get_by_name(actor.project_id, f"assistant:{key}")


def run_and_stop(actor, schedule):
    return cancellation.cancel(actor, firing.run_now(actor, schedule, attended=True).id)


def imported(actor, files):
    bundle = bundles.from_uploads([(path, io.BytesIO(content)) for path, content in files])
    return transfer.import_bundle(actor, bundle).outcomes[0]


def test_two_editors_of_a_schedule_keep_both_changes(admin_client, actor):
    url = f"/p/{actor.project_id}/schedules/{add(actor).id}/edit"
    mine, theirs = OpenForm(admin_client, url, "message"), OpenForm(admin_client, url, "message")
    theirs.submit(cron="0 30 6 * * *")
    mine.submit(message="Report the tides")
    assert {title: each.cron for title, each in live(actor).items()} == {"Report the tides": "0 30 6 * * *"}


def test_the_agent_form_writes_only_what_its_editor_changed(admin_client, actor):
    removed, url = add(actor, message="Old"), f"/p/{actor.project_id}/agents/assistant/settings"
    mine = OpenForm(admin_client, url, "title")
    OpenForm(admin_client, url, "title").submit(description="Theirs", instructions="Their words")
    add(actor)
    editing.delete_schedule(actor, removed)
    refused = mine.submit(title="Mine", instructions="My words")
    assert refused.status_code == 422 and "Their words" in refused.text
    assert mine.submit().status_code == 303
    profile = roster.get_teammate_by_name(actor.project_id, "assistant").profile
    assert (profile.title, profile.description, profile.instructions) == ("Mine", "Theirs", "My words")
    assert list(live(actor)) == ["Report the weather"]


def test_saving_an_agent_that_was_archived_gives_the_text_back(admin_client, actor):
    form = OpenForm(admin_client, f"/p/{actor.project_id}/agents/assistant/settings", "title")
    folders.archive(actor, "assistant")
    typed = form.values | {"instructions": "An hour of work"}
    page = admin_client.post(form.url, data=typed, headers={"Referer": f"http://localhost{form.url}"}).text
    assert "An hour of work" in page and "has been archived" in page


def test_a_restored_schedule_has_its_history_and_stays_off(admin_client, actor):
    run_and_stop(actor, schedule := add(actor))
    registry.set_enabled(actor, schedule, False)
    preview = admin_client.get(f"/p/{actor.project_id}/agents/assistant/versions?number=1").text
    assert "These schedules stop: Report the weather." in preview
    versions.restore(actor, "assistant", 1)
    assert not live(actor)
    versions.restore(actor, "assistant", 2)
    (back,) = live(actor).values()
    assert (back.id, back.enabled) == (schedule.id, False)
    assert [each.outcome for each in registry.list_finished(back, 9)] == ["stopped"]
    assert "Stopped" in admin_client.get(f"/p/{actor.project_id}/schedules/{back.id}").text


@pytest.mark.parametrize("message", ["Report the weather", "Something else"])
def test_a_new_schedule_with_a_deleted_ones_id_has_its_own_conversation(actor, message):
    first = run_and_stop(actor, old := add(actor))
    if message == old.message:
        editing.delete_schedule(actor, old)
    else:
        versions.restore(actor, "assistant", 1)
    editing.set_schedule(actor, "assistant", old.key, DAILY | {"message": message})
    second = run_and_stop(actor, live(actor)[message])
    assert first.channel_key == second.channel_key and first.channel_id != second.channel_id


def test_an_import_says_which_schedules_it_stops(actor):
    before = list(transfer.export(actor))
    add(actor)
    assert "These schedules stop: Report the weather." in " ".join(imported(actor, before).notes)


def test_an_exported_schedule_runs_in_another_project(actor, admin):
    add(actor, workspace=workspaces.create(actor, "Finance").id)
    other = Actor.system(project_creation.create_project(admin, "Other").id)
    assert "“Finance” was created" in " ".join(imported(other, list(transfer.export(actor))).notes)
    task = firing.run_now(other, live(other)["Report the weather"], attended=True)
    assert workspaces.get(other, task.workspace_id).name == "Finance"


def test_an_import_keeps_core_memory_within_its_bound_and_loses_none(actor):
    lines = "## Core memory\n" + "".join(f"- {number} {'x' * 990}\n" for number in range(30))
    files = [("a/AGENT.md", b"---\nname: a\n---\nHello"), ("a/MEMORY.md", lines.encode())]
    assert "went to the archive" in " ".join(imported(actor, files).notes)
    assert imported(actor, files).state == "unchanged"
    entries = memory_file.list_entries(roster.get_by_name(actor.project_id, "a"))
    assert len(entries) == 30 and memory.fits_core([len(each.text) for each in entries if each.is_core])


@pytest.mark.parametrize(
    ("instructions", "warned"),
    [
        ("Send it to the `ops-lark` notify channel.", True),
        ('Call notify with channel="ops-lark".', True),
        ("发到渠道「ops-lark」", True),
        ("Push the advice to the team channel via `notify`.", False),
    ],
)
def test_a_notify_channel_that_the_project_lacks_is_warned_of(actor, instructions, warned):
    agent = folders.create(actor, "a", {"AGENT.md": f"---\ntools: [notify]\n---\n{instructions}"})
    found = ProjectResources(actor.project_id).warnings(agent)
    assert [("ops-lark" in warning) for warning in found] == [True] * warned
