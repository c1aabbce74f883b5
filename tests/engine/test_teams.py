import json

from harness.api import FINAL, data
from harness.model import call, script
from harness.waiting import unique
from webapp.infra.db.columns import new_id

GROUP = "work-group"


def answers(project, workspace):
    logs = project.logs(GROUP, workspace, limit=100)
    return [log["agent_name"] for log in logs if log["type"] == "message" and not log["sender_type"]]


def test_the_coordinator_picks_and_says_why(project):
    wanted, workspace = project.agent(), new_id()
    project.ask(GROUP, f"PICK:{wanted.name}", workspace)
    (route,) = (log for log in project.logs(GROUP, workspace) if log["type"] == "progress")
    assert (route["agent_name"], answers(project, workspace)) == (wanted.name, [wanted.name]) and route["data"]


def test_a_mention_a_reply_or_a_lone_agent_needs_no_model_call(project, model):
    workspace, note = new_id(), unique("direct")
    project.ask(GROUP, f"{note} alone", workspace)
    named = project.agent()
    asked = project.send(GROUP, f"{note} mail a@b.example, @{named.name.upper()}: hello", workspace)
    project.finish(asked)
    project.ask(GROUP, f"{note} and then?", workspace, reply_to=asked["message_db_id"])
    assert answers(project, workspace)[1:] == [named.name] * 2
    assert not any("choose_agent" in request["body"] for request in model.requests(note))


def test_agents_see_who_said_what(project, model):
    first, second, workspace, note = project.agent(), project.agent(), new_id(), unique("second")
    project.ask(GROUP, script({"say": "It is 42"}, note=f"@{first.name}"), workspace)
    project.ask(GROUP, script({"say": "Agreed"}, note=f"@{second.name} {note}"), workspace)
    heard = json.loads(model.requests(note)[-1]["body"])["messages"][2]
    assert heard["role"] == "user" and first.name in heard["content"] and "It is 42" in heard["content"]


def test_a_teammate_works_with_its_own_tools_and_approvals_and_reports_back(project):
    lead, workspace = project.agent(), new_id()
    mate = project.agent("save_memory", more="ask_first: [save_memory]")
    request = script(call("save_memory", content="x"), {"say": "The mate saved it"})
    steps = [call("hand_off", agent=mate.name, request=request), {"echo": True}]
    # Escaped, so that the model takes only the outer script for its own.
    task = project.send(GROUP, f"@{lead.name} SCRIPT:" + json.dumps(steps).replace("SCRIPT", "\\u0053CRIPT"), workspace)
    (plan,) = project.plans(GROUP, workspace, wait=15)
    assert plan["agent_id"] == mate.id
    data(project.decide(plan, workspace))
    assert project.finish(task)["result_summary"] == "RESULTS: The mate saved it"


def test_one_hop_limit_covers_a_circle_of_hand_offs(project):
    project.agent(name="ping"), project.agent(name="pong")
    workspace, both = new_id(), [call("hand_off", agent=name, request="Your turn") for name in ("ping", "pong")]
    with project.stream(GROUP, workspace) as stream:
        stream.read_until("connected")
        project.send(GROUP, script({"calls": both}, {"say": "enough"}, note="@ping"), workspace)
        events = stream.read_until(*FINAL)
    assert events[-1].data["result_summary"] == "enough"
    assert sum(event.name == "log" and event.data["data"] == "Your turn" for event in events) == 12


def test_the_steps_of_a_plan_tick_off_and_a_teammate_does_its_own(project):
    lead, mate, workspace = project.agent(), project.agent(), new_id()
    task = project.send(GROUP, f"@{lead.name} PICK:{mate.name}", workspace, mode="plan")
    (plan,) = project.plans(GROUP, workspace, wait=15)
    assert [item["agent_name"] for item in plan["items"]] == [mate.name] * 2
    data(project.decide(plan, workspace))
    assert project.finish(task)["status"] == "completed"
    logs = project.logs(GROUP, workspace, limit=100)
    assert [log["agent_name"] for log in logs if log["type"] == "llm_response"] == [
        lead.name,
        mate.name,
        mate.name,
        lead.name,
    ]
    assert [log["metadata"].get("change") for log in logs].count("step") == 4


def test_a_step_that_a_teammate_could_not_finish_is_not_ticked_off(project):
    lead, mate, workspace = project.agent(), project.agent(provider="absent"), new_id()
    task = project.send(GROUP, f"@{lead.name} PICK:{mate.name}", workspace, mode="plan")
    (plan,) = project.plans(GROUP, workspace, wait=15)
    data(project.decide(plan, workspace))
    project.finish(task)
    assert [item["status"] for item in data(project.api.get(f"/plans/{plan['plan_id']}"))["items"]] == ["failed"] * 2
    assert project.hall.sign_in().get(project.url(f"plans/{plan['plan_id']}")).text.count('<li class="danger">') == 2
