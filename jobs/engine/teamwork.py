"""Handing a part of the work to a teammate, who does it inside the same task."""

import dataclasses
from typing import Annotated, Any

from pydantic import Field

from jobs.engine.run import Run
from jobs.tools.base import Result, Tool, from_function
from webapp.core.agents import roster
from webapp.core.agents.roster import Card
from webapp.core.chats.events import Kind
from webapp.infra.errors import Invalid, NotFound, Problem
from webapp.infra.text import texts

MAX_HAND_OFFS = 12  # in one task, however deep the chain
MAX_NAMED = 50


def teammates(run: Run) -> list[Card]:
    """Those whom the model is told about."""
    return [agent for agent in run.journal.team if agent.id != run.agent.id][:MAX_NAMED]


def introduce(agents: list[Card]) -> str:
    def about(agent: Card) -> str:
        return texts.one_line(f"{agent.title}. {agent.description}".strip(". "))[:200]

    return "\n".join(f"- {agent.name}: {about(agent)}" for agent in agents)


def hand_off(
    run: Run,
    agent: Annotated[str, Field(description="The teammate's name.")],
    request: Annotated[str, Field(description="What to do and what to report. They do not see your tool results.")],
) -> Result:
    """Give a part of the work to a teammate, and get their result. You share the same files."""
    thread = next(event for event in reversed(run.events) if event.kind == Kind.TOOL_CALL).data["ref"]
    earlier = [event for event in run.journal.of_kind(Kind.HAND_OFF) if "step" not in event.data]
    if len(earlier) >= MAX_HAND_OFFS and not any(event.data["thread"] == thread for event in earlier):
        raise Invalid(f"This task has used all of its {MAX_HAND_OFFS} hand-offs. Finish the work yourself.")
    if (name := agent.removeprefix("@")) == run.agent.name:
        raise Invalid("You cannot hand work to yourself.")
    return delegate(run, name, request, thread)


_HAND_OFF = from_function(hand_off)


def tools(run: Run) -> list[Tool]:
    if not (mates := teammates(run)):
        return []
    return [dataclasses.replace(_HAND_OFF, description=f"{_HAND_OFF.description} Teammates:\n{introduce(mates)}")]


def delegate(run: Run, name: str, request: str, thread: str, **about: Any) -> Result:
    """A teammate's failure is a result like any other: the agent that asked decides what follows."""
    from jobs.engine.loop import work  # a turn may hold turns

    mate = None
    try:
        if not any(agent.name == name for agent in run.journal.team):
            raise NotFound(f"There is no teammate named {name}.")
        mate = roster.get_teammate_by_name(run.task.project_id, name)
        theirs = Run(run.journal, mate, thread)
        if not theirs.events:
            theirs.log(Kind.HAND_OFF, request, by=run.agent.name, **about)
        result = Result(work(theirs))
    except Problem as problem:
        result = Result(problem.message, failed=True)
    Run(run.journal, mate or run.agent, run.thread).log(
        Kind.HAND_BACK, result.text, failed=result.failed, of=thread, **about
    )
    return result
