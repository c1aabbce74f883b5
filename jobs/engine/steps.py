"""Carrying out an approved plan. A step is done only when its agent says so, or its teammate delivered."""

import itertools
from typing import Annotated, Literal

from pydantic import Field

from jobs.engine import limits, planning, teamwork
from jobs.engine.run import Run
from jobs.tools.base import Tool, from_function
from webapp.core.chats.event_types import Kind, PlanStep, Reminder
from webapp.core.chats.plans import OPEN, StepStatus
from webapp.infra.errors import Invalid
from webapp.infra.text.i18n import _

_STATUSES = {"done": StepStatus.COMPLETED, "failed": StepStatus.FAILED, "skipped": StepStatus.SKIPPED}
REMINDER = (
    "[These steps of the plan are still open, and will be shown as not done]\n{steps}\n"
    "[Call finish_step for each, with its true outcome. If you can still do one, do it first and answer again. "
    "Otherwise the answer that you gave stands]"
)


def finish_step(
    run: Run,
    number: Annotated[int, Field(description="The step's number, from 1.")],
    outcome: Annotated[Literal["done", "failed", "skipped"], Field(description="done only if it succeeded.")] = "done",
) -> str:
    """Report on a step of the plan as soon as it is over."""
    plan = planning.approved(run)
    if not plan or not 1 <= number <= len(plan["steps"]):
        raise Invalid("The plan has no step with this number.")
    if not _is_own(run, step := plan["steps"][number - 1]) and step["status"] in OPEN:
        raise Invalid("That step belongs to a teammate. It starts by itself once the steps before it are over.")
    planning.set_statuses(run.journal, {number - 1: _STATUSES[outcome]})
    return f"Step {number} is marked as {outcome}."


_FINISH = from_function(finish_step)


def tools(run: Run) -> list[Tool]:
    return [_FINISH] if not run.thread and planning.approved(run) else []


def dispatch(run: Run) -> None:
    """Start the next step. While that is a teammate's, have it done."""
    while remaining := _remaining(run):
        index, step = next(iter(remaining.items()))
        if step["status"] == StepStatus.PENDING:
            planning.set_statuses(run.journal, {index: StepStatus.RUNNING})
        if _is_own(run, step):
            return
        request = _("Do step %(number)s of the plan: %(title)s", number=index + 1, title=step["title"])
        work = f"{request}\n{step['description']}".strip()
        result = teamwork.delegate(run, step["agent"] or "", work, step["id"], step=index + 1)
        planning.set_statuses(run.journal, {index: StepStatus.FAILED if result.failed else StepStatus.COMPLETED})


def may_end(run: Run) -> bool:
    """The agent has answered. It is reminded once of each step that it left open, and teammates' steps still follow."""
    remaining = _remaining(run)
    own = dict(itertools.takewhile(lambda item: _is_own(run, item[1]), remaining.items()))
    reminded = {step_id for event in Kind.REMINDER.filter(run.events) for step_id in event.data["steps"]}
    if any(step["id"] not in reminded for step in own.values()) and limits.has_steps_left(run):
        listed = "\n".join(f"{index + 1}. {step['title']}" for index, step in own.items())
        run.log(Kind.REMINDER, REMINDER.format(steps=listed), Reminder(steps=[step["id"] for step in own.values()]))
        return False
    planning.set_statuses(run.journal, dict.fromkeys(own, StepStatus.SKIPPED))
    return len(own) == len(remaining)


def standing_answer(run: Run) -> str | None:
    """The answer that led to a reminder, if the agent has since done no more than report on its steps."""
    is_before_reminder = False
    for event in reversed(run.events):
        if Kind.REMINDER.matches(event):
            is_before_reminder = True
        elif is_before_reminder and Kind.LLM_RESPONSE.matches(event):
            return event.text if event.text.strip() else None
        elif Kind.HAND_BACK.matches(event) or (Kind.TOOL_CALL.matches(event) and event.data["name"] != _FINISH.name):
            break
    return None


def _remaining(run: Run) -> dict[int, PlanStep]:
    return {} if run.thread else planning.open_steps(run.journal)


def _is_own(run: Run, step: PlanStep) -> bool:
    return step["agent"] in (None, "", run.agent.name)
