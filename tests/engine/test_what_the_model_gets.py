"""A model gets its own conversation, whole, and nobody else's."""

import time

import pytest

from harness.api import data
from harness.model import call, script
from harness.waiting import unique
from webapp.core.agents.roster import AgentSummary
from webapp.core.chats import mentions
from webapp.infra.db.columns import new_id

GROUP = "work-group"


def test_an_agent_with_an_archived_ones_name_starts_afresh_and_each_keeps_its_sessions(project, model):
    first, old, new = project.agent(), unique("old"), unique("new")
    session = data(project.v1.post("/sessions", json={"profile": first.name, "userId": "u"}))["sessionId"]
    data(project.v1.post(f"/sessions/{session}/messages", json={"content": old}))
    data(project.v1.delete(f"/agents/{first.name}"))
    project.agent(name=first.name)
    assert project.v1.get(f"/sessions/{session}").status_code == 404
    data(project.v1.post("/sessions", json={"profile": first.name, "userId": "u"}))
    data(project.v1.post(f"/sessions/{session}/messages", json={"content": new}))
    assert old not in model.requests(new)[-1]["body"]
    histories = [project.v1.get(f"/sessions/{each['sessionId']}").text for each in data(project.v1.get("/sessions"))]
    assert sorted((old in text, new in text) for text in histories) == [(False, True), (True, False)]


def test_a_short_memory_shortens_only_its_own_agents_history(project, model):
    patient, hasty = (project.agent(more=f"settings: {{max_history_turns: {turns}}}") for turns in (50, 1))
    workspace, first, last = new_id(), unique("first"), unique("last")
    for agent, text in ((patient, first), (patient, "two"), (hasty, "three"), (patient, last)):
        project.ask(GROUP, f"@{agent.name} {text}", workspace)
    sent = model.requests(last)[-1]["body"]
    assert first in sent and "A summary of this chat" not in sent


def test_the_words_of_a_stopped_answer_reach_the_model_and_search(project, model):
    agent, workspace = project.agent(), new_id()
    with project.stream(agent.channel, workspace, deltas=1) as stream:
        task = project.send(agent.channel, script({"words": 400, "gap": 0.05}), workspace)
        while "w3" not in stream.read_until("delta")[-1].data["text"]:
            pass
    data(project.api.post(f"/tasks/{task['task_id']}/cancel"))
    project.ask(agent.channel, note := unique("next"), workspace)
    assert "w0 w1 w2" in model.requests(note)[-1]["body"]
    assert "w1 <mark>w2</mark>" in project.hall.sign_in().get(project.url("search?q=w2")).text


def test_a_wait_ends_on_time_while_words_stream(project):
    task = project.send(project.agent().channel, script({"words": 400, "gap": 0.05}))
    started = time.monotonic()
    assert project.task(task, wait=1)["status"] == "running" and time.monotonic() - started < 10
    data(project.api.post(f"/tasks/{task['task_id']}/cancel"))


def test_a_long_number_keeps_its_digits_and_the_clock_is_the_askers(project):
    agent = project.agent("json_extract", "current_time")
    assert project.use(agent, "json_extract", json={"id": 12345678901234567891}, path="id") == "12345678901234567891"
    assert "Asia/Tokyo" in project.ask(agent.channel, script(call("current_time"), {"echo": True}), zone="Asia/Tokyo")


def test_a_name_in_a_reply_wins_over_the_reply(project):
    first, second, workspace = project.agent(), project.agent(more="title: Data analyst"), new_id()
    earlier = project.finish(project.send(GROUP, f"@{first.name} hello", workspace))
    reply = project.finish(project.send(GROUP, "@data analyst, your view?", workspace, reply_to=earlier["task_id"]))
    assert reply["assignee_id"] == second.id


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("@Data analyst look", "analyst"),
        ("@data look", "data"),
        ("请＠数据员看一下", "clerk"),
        ("@database", None),
        ("write to a@data", None),
        ("@nobody and @CLERK", "clerk"),
    ],
)
def test_a_mention_is_a_name_or_a_title(text, name):
    team = [
        AgentSummary(*each, "")
        for each in (("1", "data", ""), ("2", "analyst", "Data analyst"), ("3", "clerk", "数据员"))
    ]
    assert getattr(mentions.find_first(team, text), "name", None) == name


def test_a_task_is_tried_again_only_once(project):
    failed = project.finish(project.send(project.agent().channel, script({"fail": 400, "times": 99})))
    path = f"/tasks/{failed['task_id']}/retry"
    assert len({data(project.api.post(path))["task_id"] for _press in range(3)}) == 1
    assert len(data(project.api.get("/tasks"))["tasks"]) == 2
    page = project.hall.sign_in().get(project.url(f"tasks/{failed['task_id']}")).text
    assert "This was tried again." in page and ">Retry<" not in page
