import pytest

from harness.api import FINAL, data
from harness.model import call, script
from harness.streams import open_stream
from webapp.core.accounts import keys
from webapp.core.accounts.access import Actor
from webapp.infra.db.columns import new_id


def test_last_event_id_replays_exactly_what_was_missed(project):
    agent, workspace = project.agent("current_time"), new_id()
    with project.stream(agent.channel, workspace) as stream:
        stream.read_until("connected")
        project.send(agent.channel, script(call("current_time"), {"say": "ok"}), workspace)
        stored = [event for event in stream.read_until(*FINAL) if event.id]
    for position in (0, 4, len(stored) - 2):
        with project.stream(agent.channel, workspace, {"Last-Event-ID": stored[position].id}) as stream:
            assert [event for event in stream.read_until(*FINAL) if event.id] == stored[position + 1 :]


def test_a_late_subscriber_hears_of_the_waiting_plan_and_of_the_end(hall, project):
    agent, workspace = project.agent(), new_id()
    task = project.send(agent.channel, "Plan", workspace, mode="plan")
    (plan,) = project.plans(agent.channel, workspace, wait=30)
    query = {"channel": agent.channel, "workspace_id": workspace, "token": project.auth["token"]}
    with open_stream(hall.client(), f"/openapi/projects/{project.id}/channels/stream", params=query) as stream:
        assert stream.read_until("plan_pending")[-1].data == plan
    data(project.decide(plan, workspace))
    project.finish(task)
    with project.stream(agent.channel, workspace) as stream:
        assert stream.read_until("completed")[-1].data["task_id"] == task["task_id"]
    assert project.auth["token"] not in hall.log()


@pytest.mark.parametrize(
    ("channel", "status"), [("general", 400), ("agent:" + "0" * 8 + "-0000" * 3 + "-" + "0" * 12, 404)]
)
def test_a_stream_that_cannot_start_says_why_in_an_event(project, channel, status):
    with project.stream(channel, new_id()) as stream:
        assert (stream.response.status_code, stream.read_until("error")[0].data["code"]) == (status, status)


def test_revoking_a_key_ends_its_stream(hall, project):
    with project.stream("work-group", new_id()) as stream:
        stream.read_until("connected")
        hall.inside(keys.revoke, Actor.system(project.id), hall.inside(keys.authenticate, project.key).key_id)
        with pytest.raises(AssertionError, match="the stream ended"):
            stream.read_until("heartbeat")
