import json

import pytest

from harness.api import assert_error, data
from harness.model import call, script
from harness.waiting import unique
from webapp.infra.db.columns import new_id

ECHO = {"echo": True}


@pytest.fixture
def workspace():
    return new_id()


def pending(project, agent, workspace):
    (plan,) = project.plans(agent.channel, workspace, wait=15)
    return plan


def remembered(project, agent, workspace):
    reader = project.agent("recall_memory")
    return project.use(reader, "recall_memory", workspace, keyword="planned").count("planned")


def test_nothing_with_a_side_effect_is_offered_or_run_before_approval(project, workspace, model):
    agent, note = project.agent("save_memory", "current_time"), unique("plan")
    steps = script(call("save_memory", content="planned"), {"say": "ok"}, note=note)
    task = project.send(agent.channel, steps, workspace, mode="plan")
    plan = pending(project, agent, workspace)
    offered = [tool["function"]["name"] for tool in json.loads(model.requests(note)[0]["body"])["tools"]]
    assert offered == ["current_time", "propose_plan"] and remembered(project, agent, workspace) == 0
    data(project.decide(plan, workspace))
    assert project.finish(task)["result_summary"] == "ok" and remembered(project, agent, workspace) == 1


def test_a_client_that_asks_right_after_dispatching_finds_the_plan(project, workspace):
    agent = project.agent()
    project.send(agent.channel, script({"say": "first", "wait": 0.3}), workspace)
    task = project.send(agent.channel, "Plan a trip", workspace, mode="plan")
    assert [plan["task_id"] for plan in project.plans(agent.channel, workspace)] == [task["task_id"]]


def test_asking_for_changes_makes_a_new_revision(project, workspace, model):
    agent, wish = project.agent(), unique("cheaper")
    task = project.send(agent.channel, "Plan a trip", workspace, mode="plan")
    first = pending(project, agent, workspace)
    assert data(project.decide(first, workspace, False, instead="revise", feedback=wish))["status"] == "revised"
    second = pending(project, agent, workspace)
    assert (second["revision"], project.task(task)["plan_id"]) == (2, second["plan_id"]) and model.requests(wish)
    assert_error(project.decide(first, workspace), 409)
    data(project.decide(second, workspace))
    assert project.finish(task)["status"] == "completed"


def test_a_waiting_task_blocks_nothing_and_stopping_it_withdraws_its_plan(project, workspace):
    agent = project.agent()
    task = project.send(agent.channel, "Plan a trip", workspace, mode="plan")
    plan = pending(project, agent, workspace)
    assert project.ask(agent.channel, script({"say": "meanwhile"}), workspace) == "meanwhile"
    data(project.api.post(f"/tasks/{task['task_id']}/cancel"))
    assert project.plans(agent.channel, workspace) == []
    assert_error(project.decide(plan, workspace), 409)


def test_an_agents_own_toggle_plans_unless_the_mode_is_auto(project, workspace):
    agent = project.agent(more="plan_mode: true")
    assert project.ask(agent.channel, "Now", mode="auto") == "done"
    task = project.send(agent.channel, "Later", workspace)
    assert task["plan_mode_enabled"] and project.task(task, wait=15)["status"] == "planning"
    in_group = project.send("work-group", f"@{agent.name} please", workspace)
    assert project.task(in_group, wait=15)["status"] == "planning"


@pytest.mark.parametrize(("answer", "saved"), [({"confirm": True}, 1), ({"confirm": False, "instead": "skip"}, 0)])
def test_a_tool_that_asks_first_shows_its_arguments_and_can_be_skipped(project, workspace, answer, saved):
    agent = project.agent("save_memory", "current_time", model="reasoning", more="ask_first: [save_memory]")
    calls = [call("current_time"), call("save_memory", content="planned")]
    task = project.send(agent.channel, script({"calls": calls}, ECHO), workspace)
    plan = pending(project, agent, workspace)
    assert json.loads(plan["items"][0]["description"]) == {"content": "planned"}
    data(project.decide(plan, workspace, **answer))
    assert ("skip" in project.finish(task)["result_summary"]) == (not saved)
    assert remembered(project, agent, workspace) == saved


def test_a_caller_that_blocks_never_waits_for_approval(project, model):
    saving = script(call("save_memory", content="x"), ECHO, note=(note := unique("blocking")))
    asking = project.agent("save_memory", "current_time", more="ask_first: [save_memory]")
    assert "needs a person's approval" in project.invoke(asking, saving)
    assert [tool["function"]["name"] for tool in json.loads(model.requests(note)[0]["body"])["tools"]] == [
        "current_time"
    ]
    assert "approved plan" in project.invoke(
        project.agent("save_memory", "current_time", more="plan_mode: true"), saving
    )


def drop(project, agent, setting):
    path = f"agents/{agent.name}/AGENT.md"
    text = data(project.v1.get("/workspace/file", params={"path": path}))
    data(project.v1.post("/workspace/file", json={"path": path, "content": text.replace(setting, "")}))


def test_a_skipped_call_stays_skipped_when_its_tool_no_longer_asks_first(project, workspace):
    agent = project.agent("save_memory", more=(setting := "ask_first: [save_memory]"))
    task = project.send(agent.channel, script(call("save_memory", content="planned"), ECHO), workspace)
    plan = pending(project, agent, workspace)
    drop(project, agent, setting)
    data(project.decide(plan, workspace, False, instead="skip"))
    assert "skip" in project.finish(task)["result_summary"] and remembered(project, agent, workspace) == 0


def test_a_plan_that_was_sent_back_needs_a_yes_although_the_agent_no_longer_plans(project, workspace):
    agent = project.agent(more=(setting := "plan_mode: true"))
    task = project.send("work-group", f"@{agent.name} please", workspace)
    (plan,) = project.plans("work-group", workspace, wait=15)
    drop(project, agent, setting)
    data(project.decide(plan, workspace, False, instead="revise", feedback="Do less"))
    assert project.task(task, wait=15)["status"] == "planning"
