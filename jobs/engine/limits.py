"""What ends a run that would otherwise go on for ever. Spending has limits of its own, in `core.usage`."""

from collections import Counter

from jobs.engine.run import Run
from webapp.core.chats.event_types import Kind
from webapp.infra.errors import Problem, TooMany
from webapp.infra.text.i18n import _

MAX_REPEATS = 4


def has_steps_left(run: Run) -> bool:
    made = sum(Kind.LLM_RESPONSE.matches(event) and "purpose" not in event.data for event in run.events)
    return made < run.agent.profile.max_steps


def check_steps(run: Run) -> None:
    if not has_steps_left(run):
        message = _(
            "%(agent)s stopped at its limit of %(count)s steps. Ask it to go on, or raise that in its settings.",
            agent=run.agent.name,
            count=run.agent.profile.max_steps,
        )
        raise TooMany(message)


def seconds_left(run: Run) -> float:
    logged = run.journal.events
    spent_ms = sum(event.data.get("ms", 0) for event in Kind.LLM_RESPONSE.filter(logged))
    # A hand-off is a control tool, and its time is already counted in the teammate's own calls.
    spent_ms += sum(event.data["ms"] for event in Kind.TOOL_RESPONSE.filter(logged) if not event.data["control"])
    return max(run.agent.profile.max_seconds - spent_ms / 1000, 0.001)


def out_of_time(run: Run) -> Problem:
    message = _(
        "%(agent)s stopped at its limit of %(count)s seconds. Ask it to go on, or raise that in its settings.",
        agent=run.agent.name,
        count=run.agent.profile.max_seconds,
    )
    return TooMany(message)


def check_repeats(run: Run) -> None:
    """Stop an agent that makes the same failing call again and again, with nothing changed in between."""
    made: dict[str, tuple[str, str]] = {}
    failures: Counter[tuple[str, str]] = Counter()
    for event in run.events:
        if Kind.TOOL_CALL.matches(event):
            made[event.data["ref"]] = event.data["name"], event.data["arguments"]
        elif Kind.TOOL_RESPONSE.matches(event) and event.data["failed"]:
            failures[call := made[event.data["ref"]]] += 1
            if failures[call] >= MAX_REPEATS:
                message = _(
                    "%(agent)s was stopped, because the same call of %(tool)s failed %(count)s times: %(reason)s",
                    agent=run.agent.name,
                    tool=call[0],
                    count=MAX_REPEATS,
                    reason=event.text[:300],
                )
                raise TooMany(message)
        elif Kind.TOOL_RESPONSE.matches(event) and not event.data["read_only"]:
            failures.clear()
