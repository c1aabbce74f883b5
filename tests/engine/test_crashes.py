import gevent
import pytest
from gevent.event import Event

from jobs.engine import runner
from tests.engine import backstage
from tests.support.model import call, script
from tests.support.waiting import unique, until
from webapp.core.columns import new_id


def outcome(hall, task):
    return until(lambda: hall.inside(backstage.outcome, task["project_id"], task["id"]), 60)


@pytest.mark.parametrize(
    ("tool", "arguments", "told"),
    [("save_memory", '{"content": "twice"}', "may or may not"), ("current_time", "{}", "(UTC)")],
)
def test_a_call_that_left_no_result_runs_again_only_if_it_is_read_only(project, tool, arguments, told):
    agent, workspace = project.agent(tool, "recall_memory"), new_id()
    steps = script(call(tool), {"echo": True})
    task = project.hall.inside(backstage.in_mid_call, project.id, agent.id, workspace, steps, tool, arguments)
    assert told in outcome(project.hall, task)[1]
    assert "twice" not in project.use(agent, "recall_memory", workspace, keyword="")


def test_a_task_that_keeps_killing_its_process_fails_and_the_others_end(hall, model):
    project, note = hall.new_project(), unique("deadly")
    agent = project.agent()
    suspect = lambda steps: hall.inside(backstage.after_crashes, project.id, agent.id, steps, runner.SUSPECT_AFTER)  # noqa: E731
    deadly, innocent = suspect(script({"say": "never", "wait": 120}, note=note)), suspect(script({"say": "fine"}))
    for attempt in range(runner.TRIES_ALONE):
        until(lambda: len(model.requests(note)) > attempt, 60)  # noqa: B023
        (alone,) = hall.processes(deadly["id"])
        alone.kill()
    status, reason = outcome(hall, deadly)
    assert status == "failed" and "crashed" in reason
    assert outcome(hall, innocent) == ("completed", "fine")


def test_a_busy_project_leaves_room_for_the_others(monkeypatch):
    started, never = [], Event()
    monkeypatch.setattr(runner, "CAPACITY", 16)
    monkeypatch.setattr(runner.leases, "claim", lambda channel_id, _task_id: started.append(channel_id) or never.wait())
    waiting = [gevent.spawn(runner.take, name, name, "task") for name in ["busy"] * 100 + ["also"] * 100 + ["calm"]]
    gevent.idle()
    gevent.killall(waiting)
    assert [started.count(name) for name in ("busy", "also", "calm")] == [8, 4, 1]
