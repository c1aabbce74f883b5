import gevent
import pytest
from gevent.event import Event

from harness.model import call, script
from harness.waiting import until
from jobs.engine import runner
from jobs.engine.quarantine import SUSPECT_AFTER
from tests.engine import crashed
from webapp.infra.db.columns import new_id

DEADLY_FILE = """
import os, sys
sys.addaudithook(lambda event, given: event == "open" and given[0] == "deadly.txt" and os.kill(os.getpid(), 9))
"""


def outcome(hall, task):
    return until(lambda: hall.inside(crashed.outcome, task["project_id"], task["id"]), 120)


@pytest.mark.parametrize(
    ("tool", "arguments", "told"),
    [("save_memory", '{"content": "twice"}', "may or may not"), ("current_time", "{}", "(UTC)")],
)
def test_a_call_that_left_no_result_runs_again_only_if_it_is_read_only(project, tool, arguments, told):
    agent, workspace = project.agent(tool, "recall_memory"), new_id()
    steps = script(call(tool), {"echo": True})
    task = project.hall.inside(crashed.in_mid_call, project.id, agent.id, workspace, steps, tool, arguments)
    assert told in outcome(project.hall, task)[1]
    assert "twice" not in project.use(agent, "recall_memory", workspace, keyword="")


def test_a_task_that_keeps_killing_its_process_fails_and_the_others_end(new_hall, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(DEADLY_FILE)
    hall = new_hall()
    hall.env["PYTHONPATH"] = str(tmp_path)
    project = hall.start().set_up().main
    writing, reading = call("write_file", path="other.txt", content=""), call("read_file", path="deadly.txt")
    scripts = [script(writing, reading), *(script({"say": "fine", "wait": 1}) for _ in range(2))]
    agent = project.agent("write_file", "read_file")
    deadly, *others = hall.inside(crashed.after_crashes, project.id, agent.id, scripts, SUSPECT_AFTER)
    status, reason = outcome(hall, deadly)
    assert status == "failed" and "crashing" in reason
    assert [outcome(hall, task) for task in others] == [("completed", "fine")] * 2


def test_a_busy_project_leaves_room_for_the_others(monkeypatch):
    started, never = [], Event()
    monkeypatch.setattr(runner, "CAPACITY", 16)
    monkeypatch.setattr(runner.leases, "claim", lambda channel_id, _task_id: started.append(channel_id) or never.wait())
    waiting = [gevent.spawn(runner.take, name, name, "task") for name in ["busy"] * 100 + ["also"] * 100 + ["calm"]]
    gevent.idle()
    gevent.killall(waiting)
    assert [started.count(name) for name in ("busy", "also", "calm")] == [8, 4, 1]


@pytest.mark.parametrize(
    ("dialect", "private"),
    [("reasoning", {"reasoning_content": "Hmm."}), ("signature", {"extra_content": [{"signature": "signed"}]})],
)
def test_reasoning_and_signatures_go_back_after_a_crash(project, dialect, private):
    agent, steps = project.agent("current_time", model=dialect), script(call("current_time"), {"say": "accepted"})
    where = (project.id, agent.id, new_id())
    task = project.hall.inside(crashed.in_mid_call, *where, steps, "current_time", "{}", private)
    assert outcome(project.hall, task) == ("completed", "accepted")
