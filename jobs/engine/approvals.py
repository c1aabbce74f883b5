"""Calls that wait for a person: a tool that asks first, and a question in the middle of a plan."""

from jobs.engine import planning
from jobs.engine.run import Run
from jobs.tools.base import Result, Tool
from webapp.core.chats import corrections, plans
from webapp.core.chats.event_types import Correction, Kind, PlanSnapshot, RequestedCall
from webapp.core.chats.plans import PlanStatus
from webapp.infra import exact_json

NOBODY_TO_ASK = "This tool needs a person's approval, and nobody can give it in this run."


def always_asks(run: Run, tool: Tool) -> bool:
    return tool.ask_first or tool.name in run.agent.profile.ask_first


def must_wait(run: Run, tool: Tool, call: RequestedCall) -> bool:
    if _answer_to(run, call):  # it still counts after the setting is turned off
        return True
    if tool.name == plans.ASK_USER and run.task.attended and planning.open_steps(run.journal):
        return True  # to end the task with the question would strand the plan
    return always_asks(run, tool) or (not tool.read_only and (planning.lacks_approval(run) or _on_others_plan(run)))


def _on_others_plan(run: Run) -> bool:
    """The yes to a teammate's plan does not stand in for that of this agent's own approvers."""
    plan = plans.plans_for_approvers(run.agent) and planning.approved(run)
    return bool(plan and plan["agent_id"] != run.agent.id)


def as_approved(run: Run, call: RequestedCall) -> tuple[RequestedCall, Correction | None]:
    """The call that is to run. Its correction is in the log, so a worker that takes over finds it too."""
    answer = _answer_to(run, call)
    if not (answer and (arguments := answer.get("corrected_arguments"))):
        return call, None
    values = exact_json.dumps(corrections.changes(call["arguments"], arguments))
    return call | {"arguments": arguments}, Correction(by=answer["decided_by"] or "", values=values)


def wait(run: Run, call: RequestedCall) -> Result | None:
    """Pause until a person has answered. Returns what the model is told in place of running the call, if anything."""
    if not (answer := _answer_to(run, call)):
        step = plans.new_step(call["name"], call["arguments"])
        run.journal.wait_for(plans.new(run.task, run.agent, call["name"], "", [step], call=call))
    feedback = answer["feedback"]
    if call["name"] == plans.ASK_USER and feedback:
        return Result(f"{answer['decided_by']} answers: {feedback}")
    if call["name"] == plans.ASK_USER:
        return Result("The person gave no answer. Go on by your own judgement.", skipped=True)
    if answer["status"] == PlanStatus.REVISED:
        return Result(f"The call was not run. The person asks for changes: {feedback}", failed=True, skipped=True)
    if answer["status"] == PlanStatus.SKIPPED:
        text = f"The person chose to skip this call. Go on without it. {feedback or ''}"
        return Result(text, failed=True, skipped=True)
    return None


def _answer_to(run: Run, call: RequestedCall) -> PlanSnapshot | None:
    if not run.task.plan_id:
        return None
    each = (event.data["plan"] for event in reversed(Kind.PLAN.filter(run.journal.events)))
    return next((plan for plan in each if plan["call"] and plan["call"]["ref"] == call["ref"]), None)
