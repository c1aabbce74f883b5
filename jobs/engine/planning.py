"""Plans inside a run: proposing one, waiting for the answer, and ticking off its steps."""

import dataclasses
import re
from typing import Annotated, Any

from pydantic import BaseModel, Field
from sqlalchemy import update

from jobs.engine import hooks, teamwork
from jobs.engine.run import Run
from jobs.tools.base import Result, Tool, from_function
from webapp.core.chats import plans
from webapp.core.chats.event_types import (
    Event,
    Kind,
    ModelResponse,
    PlanSnapshot,
    PlanStep,
    RequestedCall,
    ToolResponse,
)
from webapp.core.chats.plans import Plan, PlanStatus
from webapp.core.chats.tasks import Task
from webapp.infra.db import store
from webapp.infra.errors import Invalid
from webapp.infra.text import texts
from webapp.infra.text.i18n import _

MAX_STEPS = 30
MAX_TITLE = 200
_LIST_ITEM = re.compile(r"^ {0,1}(?:\d+[.)、]|[-*•])\s*(\S.*)", re.MULTILINE)


def current(run: Run) -> PlanSnapshot | None:
    """The task's newest plan of steps, as its last event has it."""
    each = (event.data["plan"] for event in reversed(run.journal.events) if Kind.PLAN.matches(event))
    return next((plan for plan in each if not plan["call"]), None)


def _approved(run: Run) -> PlanSnapshot | None:
    plan = current(run)
    return plan if plan and plan["status"] == PlanStatus.CONFIRMED else None


def _needs_approval(run: Run) -> bool:
    """Once a person has answered a plan, its revisions wait for them too, whatever the agent's toggle says by then."""
    plan = current(run) if run.task.plan_id else None
    return plans.is_required(run.task.mode, run.task.plan_mode, run.agent) or bool(plan and plan["decided_by"])


def is_planning(run: Run) -> bool:
    """Whether the agent must propose a plan before it does anything else."""
    wanted = _needs_approval(run) or hooks.of(run).announces_plan
    return wanted and run.task.attended and not run.thread and not _approved(run)


def side_effect_refusal(run: Run) -> str | None:
    """Why nothing with a side effect may run now, if that is so."""
    if is_planning(run):
        return "This tool changes things, so it waits until there is an approved plan. Call propose_plan first."
    if _needs_approval(run) and not _approved(run):
        return "This tool changes things, which needs an approved plan, and nobody can approve one in this run."
    return None


def is_model_input(event: Event) -> bool:
    """Whether this is an answer to a plan, or a teammate's report on a step."""
    if Kind.PLAN.matches(event):
        return event.data["change"] in (PlanStatus.CONFIRMED, PlanStatus.REVISED) and not event.data["plan"]["call"]
    return Kind.HAND_BACK.matches(event) and "step" in event.data


class Step(BaseModel):
    title: str = Field(description="What is done, in a few words.")
    description: str = Field("", description="Details that the reader needs.")
    agent: str | None = Field(None, description="Who does it. Leave it out for yourself.")


def propose_plan(
    run: Run,
    title: Annotated[str, Field(description="What the plan achieves, in one line.")],
    steps: Annotated[list[Step], Field(min_length=1, max_length=MAX_STEPS)],
    description: Annotated[str, Field(description="The approach, and anything risky.")] = "",
) -> Result:
    """Submit your plan for this request. Call this before you change anything. Then wait to be told to begin."""
    names = {agent.name for agent in run.journal.team} | {run.agent.name}
    if strangers := {step.agent for step in steps if step.agent} - names:
        raise Invalid(f"{min(strangers)} is not in this chat. Leave `agent` out for a step of your own.")
    drafted = {"title": title, "description": description, "steps": [step.model_dump() for step in steps]}
    return Result("The plan was submitted.", extra={"plan": drafted})


def finish_step(run: Run, number: Annotated[int, Field(description="The step's number, from 1.")]) -> str:
    """Tick off a step of the plan as soon as you have done it."""
    plan = _approved(run)
    if not plan or not 1 <= number <= len(plan["steps"]):
        raise Invalid("The plan has no step with this number.")
    if not _is_own(run, plan["steps"][number - 1]):
        raise Invalid("That step belongs to a teammate. It starts by itself once the steps before it are ticked off.")
    _set_statuses(run, {number - 1: "completed"})
    return f"Step {number} is ticked off."


_PROPOSE, _FINISH = from_function(propose_plan), from_function(finish_step)
_REVISE = dataclasses.replace(
    _PROPOSE, name="revise_plan", description="Replace the plan, when the work turns out to need other steps."
)


def tools(run: Run) -> list[Tool]:
    if is_planning(run):
        return [_for_team(run, _PROPOSE)]
    return [_FINISH, _for_team(run, _REVISE)] if not run.thread and _approved(run) else []


def _for_team(run: Run, tool: Tool) -> Tool:
    """The same tool, in whose schema a step can go only to an agent of this chat."""
    schema, mates = tool.parameters(), [agent.name for agent in teamwork.teammates(run)]
    step = schema["properties"]["steps"]["items"]
    fields = {name: field for name, field in step["properties"].items() if name != "agent"}
    if mates:
        fields["agent"] = step["properties"]["agent"] | {"enum": [run.agent.name, *mates]}
    steps = schema["properties"]["steps"] | {"items": step | {"properties": fields}}
    return dataclasses.replace(
        tool, parameters=lambda: schema | {"properties": schema["properties"] | {"steps": steps}}
    )


def propose(run: Run, reply: Event[ModelResponse], results: list[Event[ToolResponse]]) -> bool:
    """If this reply holds a plan, announce it or wait for approval. Models often write one as plain text."""
    submitted = [
        result.data["extra"]["plan"] for result in results if result.data["control"] and "extra" in result.data
    ]
    if not submitted and (results or not is_planning(run)):
        return False
    plan = _revision(run, **(submitted[-1] if submitted else _from_text(run, reply.text)))
    if _needs_approval(run):
        run.journal.wait_for(plan)
    plan.status = PlanStatus.CONFIRMED.value
    run.journal.add(plans.event_for(plan, PlanStatus.CONFIRMED))
    run.journal.on_commit(lambda: _announce(run, plan))
    return True


def _announce(run: Run, plan: Plan) -> None:
    store.save(plan)
    store.execute(update(Task).where(Task.id == plan.task_id).values(plan_id=plan.id))
    hooks.of(run).planned(run, plan)


def _from_text(run: Run, text: str) -> dict[str, Any]:
    request = texts.one_line(run.task.content[: 4 * MAX_TITLE])
    steps = [{"title": item.replace("**", "")} for item in _LIST_ITEM.findall(text)[:MAX_STEPS]]
    return {"title": request, "description": text, "steps": steps or [{"title": request}]}


def _revision(run: Run, title: str, description: str, steps: list[dict[str, Any]]) -> Plan:
    earlier = current(run)
    done = {step["title"] for step in earlier["steps"] if step["status"] == "completed"} if earlier else set()
    new_steps = [plans.new_step(**step | {"title": step["title"][:MAX_TITLE]}) for step in steps]
    for step in new_steps:
        if step["title"] in done:
            step["status"] = "completed"
    revision = earlier["revision"] + 1 if earlier else 1
    return plans.new(run.task, run.agent, title[:MAX_TITLE], description, new_steps, revision=revision)


def answer_to(run: Run, call: RequestedCall) -> PlanSnapshot | None:
    """The plan in which a person answered this call."""
    if not run.task.plan_id:
        return None
    each = (event.data["plan"] for event in reversed(Kind.PLAN.filter(run.journal.events)))
    return next((plan for plan in each if plan["call"] and plan["call"]["ref"] == call["ref"]), None)


def ask_first(run: Run, call: RequestedCall) -> str | None:
    """Wait for a person's answer about this call. Returns why it may not run, or None if it may."""
    if not run.task.attended:
        return "This tool needs a person's approval, and nobody can give it in this run."
    if not (answer := answer_to(run, call)):
        step = plans.new_step(call["name"], call["arguments"])
        run.journal.wait_for(plans.new(run.task, run.agent, call["name"], "", [step], call=call))
    elif answer["status"] == PlanStatus.REVISED:
        return f"The call was not run. The person asks for changes: {answer['feedback']}"
    elif answer["status"] == PlanStatus.SKIPPED:
        return f"The person chose to skip this call. Go on without it. {answer['feedback'] or ''}"
    return None


def _is_own(run: Run, step: PlanStep) -> bool:
    return step["agent"] in (None, "", run.agent.name)


def _open_steps(run: Run) -> list[tuple[int, PlanStep]]:
    plan = None if run.thread else _approved(run)
    steps = enumerate(plan["steps"] if plan else ())
    return [(index, step) for index, step in steps if step["status"] in ("pending", "running")]


def dispatch_steps(run: Run) -> None:
    """Start the next step. While that is a teammate's, have it done."""
    while remaining := _open_steps(run):
        index, step = remaining[0]
        if step["status"] == "pending":
            _set_statuses(run, {index: "running"})
        if _is_own(run, step):
            return
        request = _("Do step %(number)s of the plan: %(title)s", number=index + 1, title=step["title"])
        work = f"{request}\n{step['description']}".strip()
        result = teamwork.delegate(run, step["agent"] or "", work, step["id"], step=index + 1)
        _set_statuses(run, {index: "failed" if result.failed else "completed"})


def finish(run: Run) -> bool:
    """An answer ticks off the agent's own steps. It ends the turn unless a teammate's step is still to come."""
    remaining = _open_steps(run)
    theirs = next((position for position, (_index, step) in enumerate(remaining) if not _is_own(run, step)), None)
    if own := remaining[:theirs]:
        _set_statuses(run, {index: "completed" for index, _step in own})
    return theirs is None


def _set_statuses(run: Run, statuses: dict[int, str]) -> None:
    snapshot = current(run)
    assert snapshot
    plan = Plan(**snapshot)
    plan.steps = [step | {"status": statuses.get(index, step["status"])} for index, step in enumerate(plan.steps)]
    run.journal.add(plans.event_for(plan, "step"))
    run.journal.on_commit(lambda: store.execute(update(Plan).where(Plan.id == plan.id).values(steps=plan.steps)))
