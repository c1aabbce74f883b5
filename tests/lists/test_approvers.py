"""Who may answer a plan, what each person is offered, and the form that corrects a call."""

import json

import pytest

from harness import seed
from webapp.core.accounts import keys
from webapp.core.agents import folders
from webapp.core.chats import plans
from webapp.core.chats.plans import PlanStatus
from webapp.core.inbox import inbox
from webapp.core.tools import secrets
from webapp.infra.errors import Forbidden, NotFound

CALL = {"text": "Dear all,\r\nhello\n", "count": 2, "to": ["a@example.com"], "subject": "Offer"}
REFUSALS = ["Skip", "Ask for changes", "Reject"]


@pytest.fixture
def finance(work, person):
    """A chat user, and the agent's only approver."""
    folders.save(work.actor, "assistant", {"AGENT.md": "---\napprovers: [Finance@example.com]\n---\nHelp."})
    return person("finance", "chatter")


def buttons(page):
    return [button.text.strip() for button in page.select(".plan > .actions button")]


def test_only_a_named_person_approves_and_whoever_steers_may_refuse(work, finance, person):
    plan, chatter = work.planned("notify", arguments=CALL), work.by(person("sales", "chatter")).actor
    for actor in (work.actor, chatter, keys.authenticate(seed.add_key(work.project_id))):
        with pytest.raises(Forbidden, match=r"Only finance@example\.com can approve"):
            plans.decide(actor, plan.id, PlanStatus.CONFIRMED)
    with pytest.raises(Forbidden):
        plans.decide(chatter, plan.id, PlanStatus.SKIPPED)
    assert plans.decide(work.by(finance).actor, plan.id, PlanStatus.CONFIRMED).decided_by == "finance"
    for actor in (work.actor, work.by(finance).actor):
        for refusal in (PlanStatus.SKIPPED, PlanStatus.REVISED, PlanStatus.REJECTED):
            assert plans.decide(actor, work.planned("notify", arguments=CALL).id, refusal, "No").status == refusal


def test_a_question_is_for_whoever_steers_and_not_for_the_approvers(work, finance):
    question = work.planned("ask_user", arguments={"question": "When?"})
    assert inbox.count(work.by(finance).actor) == 0
    with pytest.raises(Forbidden):
        plans.decide(work.by(finance).actor, question.id, PlanStatus.CONFIRMED, "Never")
    assert plans.decide(work.actor, question.id, PlanStatus.CONFIRMED, "Today").feedback == "Today"


def test_each_person_gets_the_buttons_that_they_can_use(work, finance, person, viewer, read, client_of, admin):
    sender, bystander = person("sales", "chatter"), person("support", "chatter")
    plan = work.by(sender).planned("notify", arguments=CALL)
    for user, offered, is_listed in [
        (finance, ["Approve", "Correct first", *REFUSALS], True),
        (sender, REFUSALS, True),
        (admin, REFUSALS, True),
        (bystander, [], False),
        (viewer, [], True),
    ]:
        page, waiting = (read(path, client_of(user)) for path in (f"plans/{plan.id}", "inbox"))
        assert buttons(page) == offered
        assert ("Only finance@example.com can approve this." in page.text) == (user is not finance)
        assert (bool(waiting.select("a.title")), "Review" in waiting.text) == (is_listed, bool(offered))


@pytest.mark.sqlite_only
def test_in_a_personal_chat_the_card_suggests_a_workspace(work, finance, read):
    plan = work.planned("notify", work.personal_chat(), CALL)
    page = read(f"plans/{plan.id}")
    assert "Ask in a workspace instead" in page.text and buttons(page) == REFUSALS
    with pytest.raises(NotFound):
        plans.decide(work.by(finance).actor, plan.id, PlanStatus.CONFIRMED)
    assert inbox.count(work.by(finance).actor) == 0


@pytest.mark.sqlite_only
def test_the_form_changes_only_what_was_typed(work, read, admin_client):
    def post(plan, **typed):
        form = read(f"plans/{plan.id}").select_one("dialog[id^=correct] form")
        shown = {area["name"]: area.text.removeprefix("\n").replace("\n", "\r\n") for area in form.select("textarea")}
        return admin_client.post(form["hx-post"], data=shown | {f"argument-{key[1]}": typed[key] for key in typed})

    untouched, plan = (work.planned("notify", arguments=CALL) for _ in range(2))
    post(untouched)
    assert "Answered by" in read(f"plans/{untouched.id}").text
    assert plans.get(work.actor, untouched.id).corrected_arguments is None

    refused = post(plan, _1="three")
    assert refused.status_code == 422 and "count: Enter a number." in refused.text
    secret = {"name": "KEY", "value": "a-very-secret-value", "sites": "a.example.com"}
    admin_client.post(work.url("secrets/edit"), data=secret)
    assert secrets.list_all(work.actor)
    assert post(plan, _1="3", _2='["a-very-secret-value"]', _3="").status_code == 200
    ran = json.loads(plans.get(work.actor, plan.id).corrected_arguments)
    assert ran == CALL | {"count": 3, "to": ["${KEY}"], "subject": ""}
    assert "Corrected and approved by admin" in read(f"plans/{plan.id}").text


@pytest.mark.sqlite_only
def test_a_personal_failure_is_retried_in_its_own_project(work, work_in, read):
    other = work_in(seed.add_project("Other"))
    task = other.asked("Mine", other.personal_chat())
    inbox.add_for_task(task, "It failed")
    for page in ("inbox", "/inbox"):
        assert read(page).select_one("li form")["action"].startswith(other.url("chats/tasks/"))
