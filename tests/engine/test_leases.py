from concurrent.futures import ThreadPoolExecutor

import pytest

from webapp.core.accounts.access import Actor
from webapp.core.agents import roster
from webapp.core.chats import cancellation, channels, events, leases, plans, tasks
from webapp.core.chats.event_types import Kind
from webapp.core.chats.events import ClaimLost
from webapp.core.chats.plans import PlanStatus
from webapp.core.chats.tasks import Status
from webapp.infra import clock
from webapp.infra.db.columns import new_id
from webapp.infra.errors import Conflict, Gone, TooMany


def claim(task):
    return leases.claim(task.channel_id, task.id)


def step(held):
    return events.append(held.task.channel_id, [events.draft(held.task.id, Kind.PROGRESS, "", {})], held.token)


def later(monkeypatch, microseconds):
    now = clock.now
    monkeypatch.setattr(clock, "now", lambda: now() + microseconds)


def waiting(task):
    plan = plans.new(task, roster.list_summaries(task.project_id)[0], "A plan", "", [plans.new_step("A step")])
    plans.propose(task, plan, [], claim(task).token)
    return plan


def test_one_of_many_workers_wins_a_task(send):
    task = send()
    with ThreadPoolExecutor(6) as workers:
        assert len(list(filter(None, workers.map(claim, [task] * 6)))) == 1


def test_a_channel_runs_its_tasks_one_at_a_time_in_order(send):
    first, second = send(), send()
    assert claim(second) is None
    held = claim(first)
    assert claim(second) is None
    tasks.transition(first, Status.COMPLETED, "done", claim=held.token)
    assert claim(first) is None and claim(second).task.status == "running"


def test_a_worker_that_was_given_up_on_can_write_nothing(send, monkeypatch):
    task = send()
    frozen = claim(task)
    later(monkeypatch, leases.LEASE + 1)
    leases.expire()
    assert [row.id for row in leases.unclaimed()] == [task.id]
    successor = claim(task)
    with pytest.raises(ClaimLost):
        step(frozen)
    with pytest.raises(ClaimLost):
        tasks.transition(task, Status.COMPLETED, "late", claim=frozen.token)
    assert leases.renew({frozen.token, successor.token}) == {successor.token}
    assert step(successor) and successor.task.crashes == 1


def test_a_renewed_lease_holds(send, monkeypatch):
    held = claim(send())
    later(monkeypatch, leases.LEASE - clock.SECOND)
    leases.renew({held.token})
    later(monkeypatch, 2 * clock.SECOND)
    leases.expire()
    assert step(held) and leases.unclaimed() == []


def test_a_stopped_task_takes_no_further_step(send):
    held, following = claim(send()), send()
    cancellation.cancel(Actor.system(held.task.project_id), held.task.id)
    with pytest.raises(ClaimLost):
        step(held)
    assert claim(following)


def test_a_waiting_task_frees_its_channel_and_rejoins_the_queue_at_its_end(send):
    first, second = send(), send()
    plan = waiting(first)
    held = claim(second)
    plans.decide(Actor.system(first.project_id), plan.id, PlanStatus.CONFIRMED)
    third = send()
    assert claim(first) is None
    tasks.transition(second, Status.COMPLETED, "done", claim=held.token)
    assert claim(third) is None and claim(first)


def test_of_many_answers_at_once_one_wins(send):
    plan = waiting(task := send())

    def answer(verdict):
        try:
            return plans.decide(Actor.system(task.project_id), plan.id, verdict, "Because").status
        except Conflict:
            return None

    with ThreadPoolExecutor(6) as people:
        (winner,) = filter(None, people.map(answer, [PlanStatus.CONFIRMED, PlanStatus.REJECTED] * 3))
    assert tasks.reload(task.id).status == ("running" if winner == "confirmed" else "cancelled")


@pytest.mark.settings(plan_timeout=5)
def test_an_unanswered_plan_expires_and_cancels_its_task(send, monkeypatch):
    plan = waiting(task := send())
    later(monkeypatch, 6 * clock.SECOND)
    plans.expire()
    assert tasks.reload(task.id).status == "cancelled"
    with pytest.raises(Gone):
        plans.decide(Actor.system(task.project_id), plan.id, PlanStatus.CONFIRMED)


def test_an_idempotency_key_makes_one_task_of_simultaneous_requests(send):
    with ThreadPoolExecutor(5) as callers:
        assert len({task.id for task in callers.map(lambda _: send(idempotency_key="once"), range(5))}) == 1
    with pytest.raises(Conflict):
        send("Another request", idempotency_key="once")


@pytest.mark.settings(max_queued_tasks=2)
def test_a_full_queue_refuses_and_stores_nothing(send, project_id):
    send(), send()
    elsewhere = channels.group(project_id, new_id())
    with pytest.raises(TooMany):
        send(to=elsewhere)
    assert channels.find(elsewhere.id) is None
