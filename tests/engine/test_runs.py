import json

import pytest

from harness.api import FINAL, data
from harness.model import call, script
from harness.waiting import unique, until
from webapp.infra.db.columns import new_id

ECHO = {"echo": True}


def messages(model, note):
    return json.loads(model.requests(note)[-1]["body"])["messages"]


def shown(events):
    text = ""
    for delta in (event.data for event in events if event.name == "delta"):
        text = delta["text"] if delta.get("reset") else text + delta["text"]
    return text


def test_a_tool_round_is_streamed_and_logged(project):
    agent, workspace = project.agent("current_time"), new_id()
    with project.stream(agent.channel, workspace, deltas=1) as stream:
        stream.read_until("connected")
        project.send(agent.channel, script(call("current_time"), {"words": 8, "gap": 0.03}), workspace)
        events = stream.read_until(*FINAL)
    assert shown(events) == events[-1].data["result_summary"] == "w0 w1 w2 w3 w4 w5 w6 w7 "
    assert [log["type"] for log in project.logs(agent.channel, workspace)] == [
        *("message", "llm_request", "llm_response", "tool_call"),
        *("tool_response", "llm_request", "llm_response", "message"),
    ]


def test_a_stream_that_joins_mid_answer_gets_its_beginning(project):
    agent, workspace = project.agent(), new_id()
    with project.stream(agent.channel, workspace, deltas=1) as first:
        first.read_until("connected")
        task = project.send(agent.channel, script({"words": 600, "gap": 0.05}), workspace)
        first.read_until("delta"), first.read_until("delta")
        with project.stream(agent.channel, workspace, deltas=1) as late:
            assert shown(late.read_until("delta")).startswith("w0 w1 ")
    data(project.api.post(f"/tasks/{task['task_id']}/cancel"))


def test_a_cut_stream_is_retried_and_the_words_start_over(project):
    agent, workspace = project.agent(), new_id()
    with project.stream(agent.channel, workspace, deltas=1) as stream:
        stream.read_until("connected")
        project.send(agent.channel, script({"say": "one two three four", "gap": 0.03, "cut": 1}), workspace)
        events = stream.read_until(*FINAL)
    assert shown(events) == events[-1].data["result_summary"] == "one two three four"
    assert any(event.data.get("reset") for event in events)


def test_a_fallback_model_answers_when_the_first_cannot(project):
    agent = project.agent()
    markdown = (
        f"---\nname: {agent.name}\nprovider:\n  name: absent\n  fallback: [{{name: scripted, model: plain}}]\n---\n"
    )
    data(project.v1.put(f"/agents/{agent.name}", json={"agentMarkdown": markdown}))
    assert project.ask(agent.channel, script({"say": "from the fallback"})) == "from the fallback"


def test_the_start_of_the_prompt_stays_the_same_from_turn_to_turn(project, model):
    agent, workspace, first, second = project.agent("current_time"), new_id(), unique("first"), unique("second")
    project.ask(agent.channel, script(call("current_time"), note=first), workspace, zone="Asia/Tokyo")
    before = messages(model, first)
    project.ask(agent.channel, second, workspace)
    assert messages(model, second)[: len(before)] == before and "Asia/Tokyo" in before[1]["content"]


def test_a_queued_message_is_not_in_the_running_tasks_context(project, model):
    agent, workspace, first, second = project.agent("current_time"), new_id(), unique("first"), unique("second")
    project.send(agent.channel, script({**call("current_time"), "wait": 0.3}, {"say": "one"}, note=first), workspace)
    project.ask(agent.channel, second, workspace)
    assert [second in request["body"] for request in model.requests(first)] == [False, False, True]


def test_mistakes_in_a_call_go_back_to_the_model(project):
    agent = project.agent("current_time")
    calls = [
        {"call": "current_time", "raw": "{oops"},
        call("current_time", timezone=5),
        call("save_memory", content="x"),
    ]
    told = project.ask(agent.channel, script({"calls": calls}, ECHO)).split(" | ")
    assert ["not valid JSON" in told[0], "timezone" in told[1], "Your tools: current_time" in told[2]] == [True] * 3


@pytest.mark.parametrize(
    ("settings", "step", "reason"),
    [
        ("{max_iterations: 3}", {**call("current_time"), "repeat": True}, "limit of 3 steps"),
        ("{}", {**call("no_such_tool"), "repeat": True}, "no_such_tool failed 4 times"),
        ("{max_seconds: 1}", {"say": "late", "wait": 20}, "limit of 1 seconds"),
    ],
)
def test_a_run_that_would_not_end_is_stopped_and_says_why(project, settings, step, reason):
    agent = project.agent("current_time", more=f"settings: {settings}")
    task = project.finish(project.send(agent.channel, script(step)))
    assert task["status"] == "failed" and reason in task["result_summary"]


def test_stop_ends_a_silent_call_and_the_chat_works_afterwards(project, model):
    agent, workspace, note = project.agent(), new_id(), unique("silent")
    task = project.send(agent.channel, script({"say": "too late", "wait": 120}, note=note), workspace)
    until(lambda: model.requests(note))
    assert data(project.api.post(f"/tasks/{task['task_id']}/cancel"))["status"] == "cancelled"
    assert project.ask(agent.channel, script({"say": "still here"}), workspace) == "still here"


def test_a_failed_task_can_be_retried(project):
    agent = project.agent()
    failed = project.finish(project.send(agent.channel, script({"say": "second time", "fail": 400})))
    again = data(project.api.post(f"/tasks/{failed['task_id']}/retry"))
    assert (failed["status"], project.finish(again)["result_summary"]) == ("failed", "second time")


def test_a_huge_result_is_cut_and_kept_whole_in_a_file(project):
    agent, workspace = project.agent("save_memory", "recall_memory", "read_file"), new_id()
    saves = [call("save_memory", content=f"fact-{number} " + "x" * 3900) for number in range(12)]
    told = project.ask(agent.channel, script({"calls": saves}, call("recall_memory", keyword="FACT"), ECHO), workspace)
    assert len(told) < 33_000 and "fact-0 " in told and "fact-9 " not in told
    path = told.split("in the file ")[1].split(".]")[0]
    assert "fact-0 " in project.use(agent, "read_file", workspace, path=path)


def test_memory_reaches_the_prompt_of_its_own_workspace_only(project, model):
    agent, workspace, fact, here, there = (
        project.agent("save_memory"),
        new_id(),
        *map(unique, ("fact", "here", "there")),
    )
    project.use(agent, "save_memory", workspace, content=f"{fact}\n# Forged heading", scope="CORE")
    project.ask(project.agent().channel, here, workspace), project.ask(agent.channel, there)
    assert f"{fact} # Forged heading" in messages(model, here)[0]["content"]
    assert fact not in str(messages(model, there))


def test_the_same_failing_call_many_times_in_one_reply_is_stopped_too(project):
    agent, workspace = project.agent("delete_file"), new_id()
    task = project.finish(
        project.send(agent.channel, script({"calls": [call("delete_file", path="a")] * 9}), workspace)
    )
    assert task["status"] == "failed" and "failed 4 times" in task["result_summary"]
    assert [log["type"] for log in project.logs(agent.channel, workspace)].count("tool_call") == 4


def test_core_memory_cannot_grow_until_no_prompt_fits(project):
    saves = [call("save_memory", content=letter * 4000, scope="core") for letter in "abcdef"]
    told = project.ask(project.agent("save_memory").channel, script({"calls": saves}, ECHO))
    assert (told.count("Saved"), told.count("Core memory is full")) == (5, 1)
