"""Allow resumes the tasks that were refused, and a request from a personal chat stays private."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select, update

from harness import seed
from webapp.core.accounts.audit import AuditEntry
from webapp.core.chats import cancellation, channels, erasure, tasks
from webapp.core.chats.channels import Channel
from webapp.core.chats.tasks import Source, Status, Task
from webapp.core.inbox import access_requests, inbox
from webapp.core.notify import forwarding
from webapp.core.tools import whitelist
from webapp.core.tools.whitelist import Category
from webapp.core.workspaces import deletion, intake, resumption
from webapp.infra.db import store

SITE = "clinic.example.com"


def refuse(task, site=SITE):
    wanted, owner_id = [(Category.HTTP, site)], task.channel.scope.owner_id
    return access_requests.ask(task.project_id, "assistant", wanted, "http_get ?q=rash", task.id, owner_id)[0]


def follow_ups():
    return [task for task in tasks.fetch(select(*tasks.COLUMNS)) if "resumed_after" in task.extra]


@pytest.fixture
def answer(work, admin_client, read):
    """Answers a request, and gives the text of its page."""

    def post(request, allow=True):
        return read(admin_client.post(work.url(f"requests/{request.id}"), data={"allow": allow}).location).text

    return post


def test_every_task_that_waited_is_resumed_once_as_its_sender(work, person, answer):
    theirs = work.by(person("sales", "chatter"))
    alone = channels.with_agent(work.project_id, work.workspace.id, work.agent.id)
    waited = [work.answered("First"), theirs.answered("Second", place=alone)]
    request, again = map(refuse, waited)
    assert request.id == again.id
    assert [answer(request).count("Resumed.") for _ in range(2)] == [2, 2]
    assert {(task.channel_id, task.user_id, task.assignee_id) for task in follow_ups()} == {
        (task.channel_id, task.user_id, work.agent.id) for task in waited
    }
    assert [task.extra for task in follow_ups()] == [{"resumed_after": [SITE]}] * 2


def test_two_administrators_at_once_resume_it_once(work):
    request = refuse(work.answered("Look it up"))

    def allow(_number):
        access_requests.answer(work.actor, request.id, allow=True)
        resumption.resume_due()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(allow, range(4)))
    assert len(follow_ups()) == 1
    assert [outcome.state for outcome in resumption.list_outcomes(work.actor, request)[0]] == ["resumed"]


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda work, task: cancellation.cancel(work.actor, task.id), "it was stopped"),
        (lambda work, task: work.asked("Never mind"), "a newer message"),
        (lambda work, task: store.execute(update(Task).values(replaced_by="newer")), "a newer message"),
        (lambda work, task: seed.set_role(work.project_id, "sales@example.com", "viewer"), "could be sent"),
        (lambda work, task: deletion.delete(work.actor, work.workspace.id), "no chat to resume"),
    ],
    ids=["stopped", "newer", "replaced", "demoted", "deleted"],
)
def test_the_page_says_why_a_task_was_not_resumed(work, person, answer, change, said):
    request = refuse(task := work.by(person("sales")).asked("Look it up"))
    change(work, task)
    if tasks.reload(task.id).status not in tasks.FINAL:
        tasks.transition(task, Status.COMPLETED, "I may not")
    assert said in answer(request) and not follow_ups()


@pytest.mark.sqlite_only
def test_a_task_from_a_program_is_not_resumed(work, answer):
    task = intake.accept(work.actor, work.channel, "Look it up", source=Source.API)
    assert "no chat to resume" in answer(refuse(tasks.transition(task, Status.COMPLETED))) and not follow_ups()


def test_a_task_goes_on_once_it_has_ended_and_all_of_its_requests_are_answered(work, answer, read):
    task = work.asked("Look it up")
    first, second, third = (refuse(task, f"{name}.example.com") for name in "abc")
    assert "another request" in answer(first)
    whitelist.add(work.actor, Category.HTTP, second.value)
    answer(third, allow=False)
    assert "once it has ended" in read(f"requests/{first.id}").text and not follow_ups()
    tasks.transition(task, Status.FAILED, "Refused too often")
    resumption.resume_due()
    assert [task.extra for task in follow_ups()] == [{"resumed_after": [first.value, second.value]}]
    assert inbox.count(work.actor) == 0
    assert "Resumed after access was allowed: a.example.com, b.example.com" in read("tasks").text


def test_a_request_from_a_personal_chat_is_for_administrators_and_its_owner(work, person, read, client_of, answer):
    author, owner = person("sales", "chatter"), person("owner", "owner")
    theirs = work.by(author)
    task = theirs.answered("About my rash", place=theirs.personal_chat())
    request = refuse(task)
    assert (request.call, request.task_id) == (None, None)
    assert SITE in read(f"requests/{request.id}", client_of(author)).text and inbox.count(theirs.actor) == 0
    assert SITE in read("inbox").text
    outsider = client_of(owner)
    assert outsider.get(work.url(f"requests/{request.id}")).status_code == 404
    for path in ("whitelist", "inbox", "", f"requests?id={request.id}"):
        assert SITE not in outsider.get(work.url(path), headers={"HX-Request": "true"}).text

    answer(request, allow=False)
    assert not [entry for entry in store.scalars(select(AuditEntry)) if SITE in entry.subject]
    assert refuse(work.by(owner).asked("Shared")).status == "waiting"

    assert "A task in a personal chat" in answer(request) and len(follow_ups()) == 1
    seen = str(read(f"requests/{request.id}"))
    assert not any(word in seen for word in ("rash", task.id, task.channel_id))


@pytest.mark.sqlite_only
def test_a_personal_task_that_joins_a_shared_request_leaves_no_trace_there(work, person, read, client_of, answer):
    request, theirs = refuse(work.answered("Shared")), work.by(person("sales"))
    assert refuse(theirs.answered("Mine", place=theirs.personal_chat())).id == request.id
    assert answer(request).count("Resumed.") == 2
    assert read(f"requests/{request.id}", client_of(person("owner", "owner"))).text.count("Resumed.") == 1


@pytest.mark.sqlite_only
def test_a_personal_request_reaches_no_notify_channel(work, monkeypatch, client):
    channel = {"name": "team", "type": "slack", "url": "https://hooks.example.com/1"}
    key = {"X-API-Key": seed.add_key(work.project_id)}
    assert client.post("/api/v1/notify-channels", json=channel, headers=key).status_code == 200
    store.execute(update(forwarding.NotifyChannel).values(gets_inbox=True))
    notices = []
    monkeypatch.setattr(forwarding.outbox, "add_notice", lambda _channel_id, text: notices.append(text))
    refuse(work.asked("Mine", work.personal_chat()))
    refuse(work.asked("Shared"), "shared.example.com")
    assert len(notices) == 1 and "shared.example.com" in notices[0]


def test_a_personal_request_goes_with_the_last_chat_that_raised_it(work):
    first, second = (work.answered("Mine", place=work.personal_chat()) for _ in range(2))
    assert refuse(first).id == refuse(second).id
    for task, left in ((first, 1), (second, 0)):
        erasure.hide(select(Channel.id).filter_by(id=task.channel_id))
        erasure.erase_hidden()
        assert len(access_requests.list_waiting(work.actor)) == inbox.count(work.actor) == left


@pytest.mark.sqlite_only
def test_the_call_of_an_outside_users_session_is_not_shown_to_a_viewer(work, viewer, read, client_of):
    session = channels.session(work.project_id, work.agent.id, "assistant", "customer")
    path = f"requests/{refuse(intake.accept(work.actor, session, 'Hi', source=Source.SESSION)).id}"
    assert "rash" in read(path).text and "rash" not in read(path, client_of(viewer)).text
