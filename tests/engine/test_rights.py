"""The core checks rights itself, so a new entry point is guarded even if its route forgets to be."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
from sqlalchemy import select

from harness import seed
from webapp.core.accounts.access import Right
from webapp.core.agents import roster
from webapp.core.chats import cancellation, channels, memory, plans, tasks
from webapp.core.chats.event_types import PlanSnapshot
from webapp.core.chats.plans import PlanStatus
from webapp.core.chats.tasks import Source, Status, Task, TaskRow
from webapp.core.workspaces import deletion, intake, workspaces
from webapp.infra.db import store
from webapp.infra.db.columns import Base
from webapp.infra.errors import Forbidden, NotFound

pytestmark = pytest.mark.sqlite_only

# Each operation, the one right that it needs, and whether it names something of the project.
OPERATIONS = {
    "send from a page": (Right.CHAT, True, lambda a, it: intake.accept(a, it.channel, "Hi", source=Source.PAGE)),
    "send by the API": (Right.WRITE, True, lambda a, it: intake.accept(a, it.channel, "Hi", source=Source.API)),
    "invoke": (Right.WRITE_AGENTS, True, lambda a, it: intake.accept(a, it.channel, "Hi", source=Source.INVOKE)),
    "start a build": (Right.MANAGE, True, lambda a, it: intake.accept(a, it.channel, "Hi", source=Source.BUILD)),
    "retry": (Right.CHAT, True, lambda a, it: intake.retry(a, it.failed.id, Source.PAGE)),
    "read a task": (Right.READ, True, lambda a, it: tasks.get(a, it.task.id)),
    "list tasks": (Right.READ, False, lambda a, it: tasks.list_page(a)),
    "stop a task": (Right.CHAT, True, lambda a, it: cancellation.cancel(a, it.task.id)),
    "read a plan": (Right.READ, True, lambda a, it: plans.get(a, it.plan.id)),
    "list plans": (Right.READ, False, lambda a, it: plans.list_page(a, waiting=True)),
    "list a chat's plans": (Right.READ, False, lambda a, it: plans.list_waiting(a, it.channel.id)),
    "approve": (Right.CHAT, True, lambda a, it: plans.decide(a, it.plan.id, PlanStatus.CONFIRMED)),
    "create a workspace": (Right.WRITE, False, lambda a, it: workspaces.create(a, "New")),
    "read a workspace": (Right.READ, True, lambda a, it: workspaces.get(a, it.workspace.id)),
    "list workspaces": (Right.READ, False, lambda a, it: workspaces.list_recent(a)),
    "search workspaces": (Right.READ, False, lambda a, it: workspaces.search(a, "Launch", 5)),
    "rename": (Right.WRITE, True, lambda a, it: workspaces.change(a, it.workspace.id, name="Other")),
    "revive": (Right.WRITE, True, lambda a, it: workspaces.revive(a, it.workspace.id)),
    "delete": (Right.WRITE, True, lambda a, it: deletion.delete(a, it.workspace.id)),
    "correct a memory": (Right.WRITE, True, lambda a, it: memory.correct(a, it.channel.scope, it.memory.id, "New")),
    "remove a memory": (Right.WRITE, True, lambda a, it: memory.remove(a, it.channel.scope, it.memory.id)),
}


@pytest.fixture
def things(actor):
    workspace = workspaces.create(actor, "Launch")
    channel = channels.group(actor.project_id, workspace.id)
    failed, task = (intake.accept(actor, channel, "Hello", source=Source.PAGE) for _ in range(2))
    tasks.transition(failed, Status.FAILED, "No model")
    agent = roster.get_teammate_by_name(actor.project_id, "assistant")
    store.save(plan := plans.new(task, agent, "A plan", "", [plans.new_step("A step")]))
    remembered = memory.save(channel.scope, "A fact")
    return SimpleNamespace(workspace=workspace, channel=channel, failed=failed, task=task, plan=plan, memory=remembered)


def everything():
    return [store.rows(select(table)) for table in Base.metadata.tables.values()]


@pytest.mark.parametrize("name", OPERATIONS)
def test_an_operation_needs_its_own_right_in_its_own_project(actor, things, name):
    right, names_a_thing, perform = OPERATIONS[name]
    outsider, before = replace(actor, project_id=seed.add_project("Other")), everything()
    with pytest.raises(Forbidden):
        perform(replace(actor, rights=frozenset(Right) - {right, right.for_keys}), things)
    if names_a_thing:
        with pytest.raises(NotFound):
            perform(outsider, things)
    assert everything() == before
    perform(replace(actor, rights=frozenset({right})), things)


def test_a_chats_plans_are_not_listed_for_another_project(actor, things):
    assert [plan.id for plan in plans.list_waiting(actor, things.channel.id)] == [things.plan.id]
    assert not plans.list_waiting(replace(actor, project_id=seed.add_project("Other")), things.channel.id)


def test_the_typed_rows_name_every_column():
    assert set(TaskRow._fields) == set(Task.__table__.columns.keys())
    assert set(PlanSnapshot.__annotations__) == set(plans.Plan.__table__.columns.keys())
