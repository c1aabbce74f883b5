import json

from harness.model import call, script
from harness.waiting import unique
from webapp.infra.db.columns import new_id


def test_a_fact_from_the_first_of_200_turns_can_still_be_found(hall, model):
    project = hall.new_project()
    agent, workspace, fact, note = project.agent(), new_id(), unique("code"), unique("last")
    for turn in [f"The door code is {fact}", *(f"Small talk {number}" for number in range(199))]:
        project.send(agent.channel, turn, workspace)
    steps = script(call("search_chat", keyword="DOOR CODE"), {"echo": True}, note=note)
    assert fact in project.finish(project.send(agent.channel, steps, workspace), 150)["result_summary"]
    first_call = json.loads(model.requests(note)[0]["body"])["messages"]
    assert "summary" in first_call[1]["content"] and len(first_call) < 45
    assert any("New messages" in request["body"] for request in model.requests(fact))


def test_an_overflow_shrinks_the_history_without_parting_a_call_from_its_result(project):
    agent, workspace = project.agent("current_time", model="small-window"), new_id()
    for _turn in range(8):
        steps = script(call("current_time"), {"say": "ok"}, note="lorem ipsum " * 600)
        assert project.ask(agent.channel, steps, workspace) == "ok"


def test_an_overflow_shortens_the_results_of_the_task_itself(project):
    agent = project.agent("save_memory", "recall_memory", model="small-window")
    saves = [call("save_memory", content="y" * 3500) for _ in range(3)]
    recalls = [call("recall_memory", keyword="y")] * 3
    assert project.ask(agent.channel, script({"calls": saves}, {"calls": recalls}, {"say": "fits"})) == "fits"


def test_a_message_that_can_never_fit_fails_and_the_chat_goes_on(project):
    agent, workspace = project.agent(model="small-window"), new_id()
    assert project.finish(project.send(agent.channel, "long " * 20_000, workspace))["status"] == "failed"
    assert project.ask(agent.channel, "Short", workspace) == "done"


def test_a_task_that_writes_more_than_the_window_holds_goes_on(project, model):
    agent, note = project.agent("write_file", "read_file", model="small-window"), unique("writer")
    steps = script({**call("write_file", path="a.txt", content="z" * 4000), "repeat": True}, note=note)
    task = project.finish(project.send(agent.channel, steps))
    assert "limit of 25 steps" in task["result_summary"]
    messages = json.loads(model.requests(note)[-1]["body"])["messages"]
    first, *_others, last = (json.loads(m["tool_calls"][0]["function"]["arguments"]) for m in messages[2::2])
    assert (first["path"], "Cut here" in first["content"], last["content"]) == ("a.txt", True, "z" * 4000)
