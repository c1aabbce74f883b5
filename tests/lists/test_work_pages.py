import pytest
from sqlalchemy import select, update

from harness import seed
from harness.seed import add_user
from webapp.core import usage
from webapp.core.authoring import editing
from webapp.core.chats import plans
from webapp.core.chats.tasks import Task
from webapp.core.inbox import inbox
from webapp.core.workspaces import deletion
from webapp.infra import clock
from webapp.infra.db import store


def titles(part):
    return [link.text.strip() for link in part.select("a.title")]


def figures(home):
    return {stat.span.text: stat.strong.text for stat in home.select(".stat")}


def test_tasks_are_listed_by_status_and_paged(work, read):
    work.failed("<b>Broken</b>")
    for number in range(21):
        work.answered(f"Errand {number}")
    first = read("tasks?status=completed")
    assert titles(first) == [f"Errand {number}" for number in range(20, 0, -1)]
    assert titles(read(first.select_one("[rel=next]")["href"])) == ["Errand 0"]
    failed = read("tasks?status=failed")
    assert titles(failed) == ["<b>Broken</b>"] and "The model is away." in failed.text and "Launch" in failed.text
    assert "No tasks with this status" in read("tasks?status=running").text


@pytest.mark.sqlite_only
def test_a_task_shows_its_tokens_and_offers_stop_or_retry_to_those_who_may(work, read, viewer, client_of):
    waiting, failed = work.asked("Wait"), work.failed("Break")
    usage.record(work.project_id, work.agent.id, failed.id, "mock", "mock", 1200, 34, 0)
    page = read(f"tasks/{failed.id}")
    assert "1,234" in page.select_one("#facts").text and "Retry" in page.text
    assert "Stop" in read(f"tasks/{waiting.id}").text and "In line" in read(f"tasks/{waiting.id}").text
    assert "Retry" not in read(f"tasks/{failed.id}", client_of(viewer)).text
    deletion.delete(work.actor, work.workspace.id)
    assert "deleted with its workspace" in read(f"tasks/{failed.id}").text


def test_an_answered_plan_moves_to_the_past_and_keeps_its_address(work, read, admin_client):
    plan = work.planned("Book the venue")
    address = read("plans").select_one("a.title")["href"]
    assert "Answer by" in read(address).text and "Approve" in read(address).text
    admin_client.post(work.url(f"chats/plans/{plan.id}"), data={"confirm": "false", "feedback": "Too dear"})
    assert titles(read("plans")) == [] and titles(read("plans?state=past")) == ["Book the venue"]
    assert "Too dear" in read(address).text and inbox.count(work.actor) == 0


def test_a_flood_of_failures_is_one_row_under_the_plan_that_waits(work, read, admin_client):
    work.planned("Book the venue")
    for number in range(60):
        work.failed(f"Errand {number}")
    work.failed("Other", why='No <key> & no "model".')
    page = read("inbox")
    assert [title.partition(": ")[2] for title in titles(page)] == [
        "Book the venue",
        'No <key> & no "model".',
        "The model is away.",
    ]
    assert "60 tasks" in page.text and "Errand 59" in page.text

    work.failed("Came after the page was drawn")
    admin_client.post(work.url("inbox/dismiss"), data={"through": page.select("li [name=through]")[-1]["value"]})
    assert inbox.counts(work.actor) == {"plan": 1, "failure": 2}


def test_dismissing_all_keeps_questions_and_what_came_later(work, read, admin_client, viewer, client_of):
    work.planned("Book the venue")
    inbox.add(work.project_id, "access", "May it visit a site?", "/", admins_only=True)
    inbox.add(work.project_id, "milestone", "The site is up", "/", user_id=viewer.id)
    work.failed("Break")
    form = {field["name"]: field["value"] for field in read("inbox").select(".page-header input")}
    client_of(viewer).post(work.url("inbox/dismiss"), data=form)
    assert store.scalars(select(inbox.InboxItem.kind).order_by(inbox.InboxItem.id)) == ["plan", "access", "failure"]
    work.failed("Later", why="Something new.")
    admin_client.post(work.url("inbox/dismiss"), data=form)
    assert inbox.counts(work.actor) == {"plan": 1, "access": 1, "failure": 1}
    assert "Something new." in read("inbox?kind=failure").text


@pytest.mark.sqlite_only
def test_a_follower_without_a_project_has_an_inbox_of_their_own(work, read, client_of):
    follower = add_user("follower@example.com")
    inbox.add(work.project_id, "milestone", "The site is up", "/", user_id=follower.id)
    work.failed("For members only")
    client = client_of(follower)
    assert 'href="/inbox"' in client.get("/", follow_redirects=True).text
    page = read("/inbox", client)
    assert titles(page) == ["The site is up"]
    client.post(page.select_one("li form")["action"], data={"through": page.select_one("li [name=through]")["value"]})
    assert titles(read("/inbox", client)) == [] and inbox.count(work.actor) == 1


def test_a_failure_that_is_retried_leaves_the_inbox(work, read, admin_client):
    work.failed("Break")
    retried = admin_client.post(read("inbox").select_one("li form")["action"])
    assert "In line" in read(retried.location).text and "Nothing here needs you" in read("inbox").text


def test_home_sums_up_the_last_day_or_week(work, read):
    assert "Get started" in read().text
    old = work.failed("Three days ago")
    store.execute(update(Task).where(Task.id == old.id).values(created_at=clock.now() - 3 * clock.DAY))
    work.answered("Fine"), work.failed("Today")
    plan = work.planned("Book the venue")
    entry = {"name": "Morning news", "cron": "0 8 * * *", "message": "News"}
    editing.set_schedule(work.actor, work.agent.name, None, entry)
    home = read()
    assert figures(home).items() >= {"Tasks": "3", "Failed": "1", "Waiting": "1"}.items()
    assert titles(home.select_one("[aria-label='What failed']")) == ["Today"]
    assert titles(home.select_one("[aria-label='Runs next']")) == ["Morning news"]
    plans.decide(work.actor, plan.id, plans.PlanStatus.CONFIRMED)
    assert figures(read("?days=7")).items() >= {"Tasks": "4", "Failed": "2", "Waiting": "0"}.items()


@pytest.mark.sqlite_only
def test_signing_in_opens_a_new_chat_and_a_viewer_gets_home(work, admin_client, client_of):
    assert admin_client.get("/").location == work.url("chat")
    assert client_of(seed.add_user("viewer@example.com", work.project_id, "viewer")).get("/").location == work.url()


@pytest.mark.sqlite_only
@pytest.mark.parametrize("path", ["tasks?status=x", "tasks?before=x", "plans?state=x", "inbox?page=0", "?days=0"])
def test_a_mistyped_address_is_refused_without_a_fault(work, admin_client, path):
    assert 400 <= admin_client.get(work.url(path)).status_code < 500
