"""Correcting a call before it is approved, and agents that name their approvers, with a real worker."""

import json
import random

import pytest

from harness.api import assert_error, data
from harness.model import call, script
from harness.waiting import unique, until
from tests.engine import crashed
from webapp.core.chats import corrections
from webapp.infra.db.columns import new_id
from webapp.infra.errors import Invalid

ECHO = {"echo": True}


def waiting_plan(project, channel, workspace):
    (plan,) = project.plans(channel, workspace, wait=15)
    return plan


def test_the_corrected_call_runs_and_the_model_is_told_in_later_turns_too(project, model):
    agent, workspace = project.agent("write_file", "read_file", more="ask_first: [write_file]"), new_id()
    task = project.send(agent.channel, script(call("write_file", path="a.txt", content="Pay 900"), ECHO), workspace)
    plan = waiting_plan(project, agent.channel, workspace)
    for wrong in ({"content": 90}, {"other": "x"}, {"content": None}):
        assert_error(project.decide(plan, workspace, arguments=wrong), 400)
    assert_error(project.decide(plan, workspace, False, instead="skip", arguments={"content": "x"}), 400)

    data(project.decide(plan, workspace, arguments={"content": "Pay 90.", "path": "a.txt"}))
    assert_error(project.decide(plan, workspace, arguments={"content": "Pay 9"}), 409)

    told = project.finish(task)["result_summary"]
    assert "Test key corrected this call" in told and '{"content":"Pay 90."}' in told
    assert project.use(agent, "read_file", workspace, path="a.txt") == "Pay 90."
    project.ask(agent.channel, later := unique("later"), workspace)
    assert "corrected this call" in model.requests(later)[0]["body"]
    answered = data(project.api.get(f"/plans/{plan['plan_id']}"))
    assert answered["corrected"] == ["content"]
    assert json.loads(answered["items"][0]["description"]) == {"path": "a.txt", "content": "Pay 90."}


@pytest.mark.parametrize(("began", "told", "saved"), [(False, "Saved", ["mended"]), (True, "may or may not", [])])
def test_after_a_crash_the_corrected_call_runs_only_if_it_had_not_begun(project, began, told, saved):
    agent, workspace = project.agent("save_memory", "recall_memory", more="ask_first: [save_memory]"), new_id()
    task = project.send(agent.channel, script(call("save_memory", content="drafted"), ECHO), workspace)
    plan = waiting_plan(project, agent.channel, workspace)
    project.hall.inside(crashed.after_correction, project.id, plan["plan_id"], {"content": "mended"}, began)
    answer = project.finish(task)["result_summary"]
    assert told in answer and "corrected this call" in answer
    memory = project.use(agent, "recall_memory", workspace, keyword="")
    assert [word for word in ("drafted", "mended") if word in memory] == saved


def test_a_teammate_with_approvers_is_not_covered_by_the_plan_of_another_agent(project):
    workspace, lead = new_id(), project.agent()
    payer = project.agent("save_memory", more="plan_mode: true\napprovers: [finance@example.com]")
    step = {"title": "Pay", "agent": payer.name}
    steps = script({"propose_plan": {"title": "Pay it", "steps": [step]}}, call("save_memory", content="paid"), ECHO)
    project.send("work-group", f"@{lead.name} {steps}", workspace, mode="plan")
    data(project.decide(waiting_plan(project, "work-group", workspace), workspace))

    (asked,) = until(lambda: project.plans("work-group", workspace))
    assert (asked["agent_id"], asked["title"]) == (payer.id, "save_memory")
    assert "finance@example.com" in assert_error(project.decide(asked, workspace), 403)
    data(project.decide(asked, workspace, False, instead="skip"))


def test_a_sender_cannot_do_without_the_approvers_by_asking_for_no_plan(project):
    agent = project.agent(more="plan_mode: true\napprovers: [finance@example.com]")
    task = project.send(agent.channel, "Pay it", mode="auto")
    assert project.task(task, wait=15)["status"] == "planning"


def test_only_the_line_that_was_typed_changes_whatever_the_line_ends():
    dice = random.Random(4)
    for _ in range(300):
        lines = [f"line {number}{dice.choice(['', ' ', '字'])}" for number in range(dice.randrange(1, 8))]
        original = "".join(line + dice.choice(["\n", "\r\n", "\r"]) for line in lines) + "end"
        posted = corrections.as_text(original).replace("\n", "\r\n")
        assert corrections.from_text("text", original, posted) == original
        assert corrections.from_text("text", original, posted + "!") == original + "!"
    assert corrections.from_text("text", "a\r\nb", "a\nnew\nb") == "a\r\nnew\r\nb"
    assert corrections.from_text("text", "a", "a\r\nb") == "a\nb"


def test_values_keep_their_type_and_every_digit():
    arguments = '{"id": 123456789012345678901234567890, "flags": [1], "on": true, "text": "7", "none": null}'
    corrected = corrections.apply(arguments, {"flags": [True], "text": "8"}, str)
    assert corrected == '{"id":123456789012345678901234567890,"flags":[true],"on":true,"text":"8","none":null}'
    assert corrections.apply(arguments, {"on": True}, str) is None
    deep = "[" * 1000 + "]" * 1000
    for name, typed in [("id", "true"), ("id", "NaN"), ("on", "1"), ("flags", "{}"), ("flags", "["), ("flags", deep)]:
        with pytest.raises(Invalid):
            value = corrections.from_text(name, json.loads(arguments)[name], typed)
            corrections.apply(arguments, {name: value}, str)
