"""Plans inside a run: when one is needed, and proposing it."""

import dataclasses
import re
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BaseModel, Field
from sqlalchemy import update

from jobs.engine import hooks, teamwork
from jobs.engine.run import Journal, Run
from jobs.tools.base import Result, Tool, from_function
from webapp.core.chats import plans
from webapp.core.chats.event_types import (
    Event,
    Kind,
    ModelResponse,
    PlanSnapshot,
    PlanStep,
    ToolResponse,
)
from webapp.core.chats.plans import Plan, PlanStatus, StepStatus
from webapp.core.chats.tasks import Task
from webapp.infra.db import store
from webapp.infra.errors import Invalid
from webapp.infra.text import texts

MAX_STEPS = 30
MAX_TITLE = 200
_QUESTION_MARK = re.compile(r"\?(?!\w)|？")  # not the one inside a link
_LIST_ITEM = re.compile(r"^ {0,1}(?:\d+[.)、]|[-*•])\s*(\S.*)", re.MULTILINE)


def current(journal: Journal) -> PlanSnapshot | None:
    """The task's newest plan of steps, as its last event has it."""
    each = (event.data["plan"] for event in reversed(journal.events) if Kind.PLAN.matches(event))
    return next((plan for plan in each if not plan["call"]), None)


def approved(run: Run) -> PlanSnapshot | None:
    plan = current(run.journal)
    return plan if plan and plan["status"] == PlanStatus.CONFIRMED else None


def _needs_approval(run: Run) -> bool:
    """Once a person has answered a plan, its revisions wait for them too, whatever the agent's toggle says by then."""
    plan = current(run.journal) if run.task.plan_id else None
    return plans.is_required(run.task.mode, run.task.plan_mode, run.agent) or bool(plan and plan["decided_by"])


def is_planning(run: Run) -> bool:
    """Whether the agent must propose a plan before it does anything else."""
    wanted = _needs_approval(run) or hooks.of(run).announces_plan(run)
    return wanted and run.task.attended and not run.thread and not approved(run)


def lacks_approval(run: Run) -> bool:
    """True for a teammate that plans first, in a task without a plan. It then asks before each change."""
    return _needs_approval(run) and not approved(run)


def side_effect_refusal(run: Run) -> str | None:
    """Why nothing with a side effect may run now, if that is so."""
    if is_planning(run):
        return "This tool changes things, so it waits until there is an approved plan. Call propose_plan first."
    if lacks_approval(run) and not run.task.attended:
        return "This tool changes things, which needs an approved plan, and nobody can approve one in this run."
    return None


def is_model_input(event: Event) -> bool:
    """Whether this is an answer to a plan, a reminder of its steps, or a teammate's report on one."""
    if Kind.PLAN.matches(event):
        return event.data["change"] in (PlanStatus.CONFIRMED, PlanStatus.REVISED) and not event.data["plan"]["call"]
    return Kind.REMINDER.matches(event) or (Kind.HAND_BACK.matches(event) and "step" in event.data)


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


_PROPOSE = from_function(propose_plan)
_REVISE = dataclasses.replace(
    _PROPOSE, name="revise_plan", description="Replace the plan, when the work turns out to need other steps."
)


def tools(run: Run) -> list[Tool]:
    if is_planning(run):
        return [_for_team(run, _PROPOSE)]
    return [_for_team(run, _REVISE)] if not run.thread and approved(run) else []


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
    if not submitted and (results or not is_planning(run) or _is_question(reply.text)):
        return False
    plan = _revision(run, **(submitted[-1] if submitted else _from_text(run, reply.text)))
    close(run.journal)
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


def _is_question(text: str) -> bool:
    """A list of steps is a plan even if it ends in "Shall I go on?". Otherwise, a question mark makes a question."""
    items = _LIST_ITEM.findall(text)
    lead_in = _LIST_ITEM.split(text, maxsplit=1)[0].rstrip(" *\n")  # a question may list its choices
    if not items:
        return bool(_QUESTION_MARK.search(text))
    return lead_in.endswith(("?", "？")) or all(map(_QUESTION_MARK.search, items))


def _from_text(run: Run, text: str) -> dict[str, Any]:
    request, said = (texts.one_line(each[: 4 * MAX_TITLE]) for each in (run.task.content, text))
    steps = [{"title": item.replace("**", "")} for item in _LIST_ITEM.findall(text)[:MAX_STEPS]]
    return {"title": request, "description": text, "steps": steps or [{"title": said or request}]}


def _revision(run: Run, title: str, description: str, steps: list[dict[str, Any]]) -> Plan:
    earlier = current(run.journal)
    done = {step["title"] for step in earlier["steps"] if step["status"] == "completed"} if earlier else set()
    new_steps = [plans.new_step(**step | {"title": step["title"][:MAX_TITLE]}) for step in steps]
    for step in new_steps:
        if step["title"] in done:
            step["status"] = "completed"
    revision = earlier["revision"] + 1 if earlier else 1
    return plans.new(run.task, run.agent, title[:MAX_TITLE], description, new_steps, revision=revision)


def open_steps(journal: Journal) -> dict[int, PlanStep]:
    plan = current(journal)
    return plans.open_steps(plan["steps"]) if plan and plan["status"] == PlanStatus.CONFIRMED else {}


def close(journal: Journal) -> None:
    """The plan is replaced or its task ends, so what is still open was not done."""
    set_statuses(journal, dict.fromkeys(open_steps(journal), StepStatus.SKIPPED))


def set_statuses(journal: Journal, statuses: Mapping[int, StepStatus]) -> None:
    if statuses and (snapshot := current(journal)):
        plan = Plan(**snapshot)
        plan.steps = plans.with_statuses(plan.steps, statuses)
        journal.add(plans.event_for(plan, "step"))
        journal.on_commit(lambda: store.execute(update(Plan).where(Plan.id == plan.id).values(steps=plan.steps)))
