"""A build's hooks in this process, where a test can take Chromium away or cut a step short."""

import pytest

from harness import seed
from jobs.builds import devtools
from jobs.builds.hooks import BuildHooks
from jobs.engine import loop
from jobs.engine.run import Journal, Paused, Run
from webapp.core import files, usage
from webapp.core.accounts import members, roles
from webapp.core.accounts.access import Actor
from webapp.core.agents import roster
from webapp.core.builds import catalog, commits, milestones, runs
from webapp.core.chats import cancellation, events, leases, plans
from webapp.core.chats.event_types import Kind
from webapp.core.chats.events import ClaimLost
from webapp.core.inbox import inbox
from webapp.infra.db import store
from webapp.infra.errors import TooMany, Unavailable


@pytest.fixture
def run(admin):
    build = catalog.create(admin, "Bakery", "A site", "fullstack-builder", public=False).build
    task = runs.start(members.actor_for(admin, build.project_id), build)
    files.write(build.channel.scope, "index.html", b"<h1>Hello</h1>")
    lead = roster.get_teammate(build.project_id, roster.list_summaries(build.project_id)[0].id)
    return Run(Journal(leases.claim(task.channel_id, task.id)), lead, loop.work)


def logged(run, kind):
    return [event.text for event in events.all_of_task(run.task.id) if event.kind == kind]


@pytest.mark.settings(chromium="no-such-browser")
def test_without_chromium_a_run_says_so_once_and_ending_twice_commits_once(run):
    for _attempt in range(2):
        BuildHooks().before_end(run)
        run.commit()
    assert logged(run, Kind.COMMIT) == ["Add index.html"]
    assert ["Chromium is not installed" in text for text in logged(run, Kind.ERROR)] == [True]


def test_a_run_that_was_stopped_announces_no_commit(run):
    cancellation.cancel(Actor.system(run.task.project_id), run.task.id)
    with pytest.raises(ClaimLost):
        BuildHooks().before_end(run)
    assert catalog.get("bakery").build.head is None and not commits.page(run.task.project_id, 1).rows


@pytest.mark.sqlite_only
@pytest.mark.settings(chromium="no-such-browser")
def test_a_private_preview_needs_a_pass_that_ends_with_membership(run, admin, client, client_of):
    BuildHooks().before_end(run)
    viewer = seed.add_user("viewer@example.com", run.task.project_id, "viewer")
    address = client_of(viewer).get("/projects/bakery/preview").location
    assert "Hello" in client.get(address).text
    assert client.get(f"{address}nothing").status_code == 404
    for wrong in ("/projects/bakery/preview/site/", f"{address[:-3]}/"):
        assert client.get(wrong).status_code == 403
    roles.remove_member(members.actor_for(admin, run.task.project_id), viewer.id)
    assert client.get(address).status_code == 403


@pytest.mark.sqlite_only
def test_a_plan_that_waits_is_a_milestone_and_the_page_leads_to_it(run, admin, admin_client):
    milestones.subscribe(admin, run.task.project_id)
    plan = plans.new(run.task, run.agent, "A site", "", [plans.new_step("Write <the> page")])
    with pytest.raises(Paused):
        run.journal.wait_for(plan)
    page = admin_client.get("/projects/bakery", headers={"Accept": "text/html"}).text
    assert f"/plans/{plan.id}" in page and "Write &lt;the&gt; page" in page and "Waiting for approval" in page
    assert admin_client.get("/projects/bakery").json["status"] == "running"
    assert "“Bakery” has a plan." in [
        item.title for item in store.scalars(inbox.select_rows(members.actor_for(admin, run.task.project_id)))
    ]


@pytest.mark.sqlite_only
def test_retry_starts_the_build_again(run, admin_client):
    cancellation.cancel(Actor.system(run.task.project_id), run.task.id)
    admin_client.post(f"/p/{run.task.project_id}/chats/tasks/{run.task.id}/retry")
    assert catalog.get("bakery").status == "running"


@pytest.mark.sqlite_only
def test_a_build_has_the_tokens_for_its_many_steps_and_still_a_cap(run):
    usage.check(run.task.project_id, run.agent.id, run.agent.profile.max_steps * 60_000)
    with pytest.raises(TooMany):
        usage.check(run.task.project_id, run.agent.id, 10**8)


@pytest.mark.sqlite_only
@pytest.mark.settings(sandbox="off", chromium="true")
def test_no_browser_starts_as_root_without_a_sandbox(core, monkeypatch):
    monkeypatch.setattr(devtools.os, "geteuid", lambda: 0)
    with pytest.raises(Unavailable, match="sandbox"), devtools.open_tab(print):
        pass
