"""A plan's steps say only what happened, and a question neither becomes a plan nor strands one."""

import pytest

from harness.api import data
from harness.model import call, script
from harness.waiting import unique, until
from jobs.engine import planning
from webapp.infra.db.columns import new_id

GROUP = "work-group"


def plan_of(*steps):
    listed = [step if isinstance(step, dict) else {"title": step} for step in steps]
    return {"propose_plan": {"title": "The plan", "steps": listed}}


class Approved:
    """A task whose plan has been approved."""

    def __init__(self, project, channel, content):
        self.project, self.channel, self.workspace = project, channel, new_id()
        self.task = project.send(channel, content, self.workspace, mode="plan")
        self.plan = self.waiting()
        data(project.decide(self.plan, self.workspace))

    def waiting(self):
        return until(lambda: self.project.plans(self.channel, self.workspace, wait=1))[0]

    def statuses(self):
        return [item["status"] for item in data(self.project.api.get(f"/plans/{self.plan['plan_id']}"))["items"]]

    def ending(self):
        return self.project.finish(self.task)["result_summary"], self.statuses()


def test_each_step_has_the_outcome_that_its_agent_reported(project):
    reports = [call("finish_step", number=n, outcome=o) for n, o in enumerate(("done", "failed", "skipped"), 1)]
    run = Approved(project, project.agent().channel, script(plan_of("a", "b", "c"), *reports, {"say": "Partly."}))
    assert run.ending() == ("Partly.", ["completed", "failed", "skipped"])


def test_an_agent_is_reminded_once_and_its_answer_stands(project, model):
    steps = script(plan_of("a", "b"), call("finish_step", number=1), {"say": "Half."}, note=(note := unique("open")))
    assert Approved(project, project.agent().channel, steps).ending() == ("Half.", ["completed", "skipped"])
    assert model.requests(note)[-1]["body"].count("are still open") == 1


@pytest.mark.parametrize(
    ("after_reminder", "ending"),
    [
        ([call("finish_step", number=1)], ("First.", ["completed"])),
        ([call("current_time"), call("finish_step", number=1), {"say": "Second."}], ("Second.", ["completed"])),
        ([{"fail": 400, "times": 9}], ("First.", ["skipped"])),
    ],
)
def test_only_more_work_after_a_reminder_replaces_the_answer(project, after_reminder, ending):
    steps = script(plan_of("a"), {"say": "First."}, *after_reminder)
    assert Approved(project, project.agent("current_time").channel, steps).ending() == ending


def test_stop_leaves_no_step_in_progress(project):
    run = Approved(project, project.agent().channel, script(plan_of("a", "b"), {"words": 400, "gap": 0.05}))
    until(lambda: run.statuses()[0] == "running")
    data(project.api.post(f"/tasks/{run.task['task_id']}/cancel"))
    assert run.statuses() == ["skipped", "skipped"]


@pytest.mark.parametrize(
    ("theirs", "status"), [({"say": "Here it is."}, "completed"), (call("give_up", reason="Which year?"), "failed")]
)
def test_a_teammates_step_is_done_only_if_it_delivered(project, theirs, status):
    lead, mate = project.agent(), project.agent()
    step = {"title": "Theirs", "description": script(theirs), "agent": mate.name}
    content = f"@{lead.name} " + script(plan_of(step)).replace("SCRIPT:[{\\", "SCRIPT\\u003a[{\\")
    assert Approved(project, GROUP, content).ending()[1] == [status]


def test_a_question_after_approval_waits_and_the_plan_goes_on(project):
    steps = script(
        plan_of("a"), call("ask_user", question="Which year?"), {"echo": True}, call("finish_step", number=1)
    )
    run = Approved(project, project.agent("ask_user").channel, steps)
    question = run.waiting()
    assert "Which year?" in question["items"][0]["description"] and project.task(run.task)["status"] == "planning"
    data(project.decide(question, run.workspace, feedback="1999"))
    answer, statuses = run.ending()
    assert "answers: 1999" in answer and statuses == ["completed"]


@pytest.mark.parametrize(
    ("text", "is_question"),
    [
        ("Which year do you mean?", True),
        ("请问是哪一年？", True),
        ("Which one do you want?\n1. PDF\n2. Word", True),
        ("First:\n1. Which year?\n2. For whom?", True),
        ("1. Read it\n2. Sum it up\n\nShall I go on?", False),
        ("I will read https://example.com/?page=2 and sum it up.", False),
    ],
)
def test_a_question_while_planning_is_no_plan(text, is_question):
    assert planning._is_question(text) == is_question


def test_a_teammate_that_plans_first_asks_before_it_changes_anything(project):
    lead, careful, workspace = project.agent(), project.agent("write_file", more="plan_mode: true"), new_id()
    work = script(call("write_file", path="a.txt", content="x"), {"echo": True})
    steps = script(call("hand_off", agent=careful.name, request=work), {"echo": True})
    task = project.send(GROUP, f"@{lead.name} " + steps.replace("SCRIPT:[{\\", "SCRIPT\\u003a[{\\"), workspace)
    (asked,) = until(lambda: project.plans(GROUP, workspace, wait=1))
    data(project.decide(asked, workspace))
    assert "Wrote a.txt" in project.finish(task)["result_summary"]


def test_archiving_an_agent_withdraws_its_plan(project):
    agent, workspace = project.agent(), new_id()
    task = project.send(agent.channel, "Plan it", workspace, mode="plan")
    (plan,) = until(lambda: project.plans(agent.channel, workspace))
    data(project.v1.delete(f"/agents/{agent.name}"))
    assert project.decide(plan, workspace).status_code == 409 and project.task(task)["status"] == "cancelled"
