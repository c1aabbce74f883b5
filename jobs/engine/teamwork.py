"""Handing a part of the work to a teammate, who does it inside the same task."""

import dataclasses
from typing import Annotated

from pydantic import Field

from jobs.engine.run import Run
from jobs.tools.base import Result, Tool, from_function
from webapp.core.agents import roster
from webapp.core.agents.roster import AgentSummary
from webapp.core.chats.event_types import HandBack, HandOff, Kind
from webapp.infra.errors import Invalid, NotFound, Problem
from webapp.infra.text import texts

MAX_HAND_OFFS = 12  # in one task, however deep the chain
MAX_NAMED = 50


def teammates(run: Run) -> list[AgentSummary]:
    """The teammates that the model is told about."""
    return [agent for agent in run.journal.team if agent.id != run.agent.id][:MAX_NAMED]


def introduce(agents: list[AgentSummary]) -> str:
    def about(agent: AgentSummary) -> str:
        return texts.one_line(f"{agent.title}. {agent.description}".strip(". "))[:200]

    return "\n".join(f"- {agent.name}: {about(agent)}" for agent in agents)


def hand_off(
    run: Run,
    agent: Annotated[str, Field(description="The teammate's name.")],
    request: Annotated[str, Field(description="What to do and what to report. They do not see your tool results.")],
) -> Result:
    """Give a part of the work to a teammate, and get their result. You share the same files."""
    thread = Kind.TOOL_CALL.filter(run.events)[-1].data["ref"]
    earlier = [event for event in Kind.HAND_OFF.filter(run.journal.events) if "step" not in event.data]
    if len(earlier) >= MAX_HAND_OFFS and not any(event.data["thread"] == thread for event in earlier):
        raise Invalid(f"This task has used all of its {MAX_HAND_OFFS} hand-offs. Finish the work yourself.")
    if (name := agent.removeprefix("@")) == run.agent.name:
        raise Invalid("You cannot hand work to yourself.")
    return delegate(run, name, request, thread)


def give_up(run: Run, reason: Annotated[str, Field(description="What is missing, or the question to ask.")]) -> Result:
    """Hand the work back unfinished, if you cannot do it or need an answer first."""
    return Result(reason, ends_turn=True)


_HAND_OFF, _GIVE_UP = from_function(hand_off), from_function(give_up)


def tools(run: Run, may_hand_off: bool) -> list[Tool]:
    offered = [_GIVE_UP] if run.thread else []
    if may_hand_off and (mates := teammates(run)):
        description = f"{_HAND_OFF.description} Teammates:\n{introduce(mates)}"
        offered.append(dataclasses.replace(_HAND_OFF, description=description))
    return offered


def delegate(run: Run, name: str, request: str, thread: str, step: int | None = None) -> Result:
    """A teammate's failure is a result like any other: the agent that asked decides what follows."""
    mate = None
    try:
        if not any(agent.name == name for agent in run.journal.team):
            raise NotFound(f"There is no teammate named {name}.")
        mate = roster.get_teammate_by_name(run.task.project_id, name)
        theirs = dataclasses.replace(run, agent=mate, thread=thread)
        if not theirs.events:
            handed = HandOff(by=run.agent.name, step=step) if step else HandOff(by=run.agent.name)
            theirs.log(Kind.HAND_OFF, request, handed)
        text = run.loop(theirs)
        # A question, or giving up, ends the teammate's turn too, but delivers nothing.
        result = Result(text, failed=any(event.data.get("ends_turn") for event in theirs.events))
    except Problem as problem:
        result = Result(problem.message, failed=True)
    report: HandBack = {"of": thread, "failed": result.failed}
    if step:
        report["step"] = step
    dataclasses.replace(run, agent=mate or run.agent).log(Kind.HAND_BACK, result.text, report)
    return result
