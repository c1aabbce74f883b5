"""A task's events as the turns that one agent sees. Every call is followed by its result, always."""

import functools
from collections.abc import Iterator

from jobs.engine.planning import is_model_input
from jobs.providers.base import Call, Turn
from webapp.core.chats.event_types import Event, Kind, ModelResponse, PlanSnapshot, Question, ToolResponse
from webapp.core.chats.plans import PlanStatus
from webapp.core.chats.tasks import Status
from webapp.infra import clock, cron

NO_RESULT = "The task ended before this call had a result."


def of(logged: list[Event], agent_id: str, provider: str) -> Iterator[Turn]:
    """`logged` is one thread of one task. An agent sees its own work in full, and only the answers of others."""
    results = {event.data["ref"]: event for event in logged if Kind.TOOL_RESPONSE.matches(event)}
    answered, stopped_words = False, ""
    for event in logged:
        own = event.agent_id == agent_id
        if Kind.QUESTION.matches(event):
            yield Turn("user", _question(event))
        elif Kind.LLM_RESPONSE.matches(event) and own and "purpose" not in event.data:
            if event.data["calls"] or event.text.strip():
                answered = not event.data["calls"]
                yield from _reply(event, results, provider)
        elif Kind.ANSWER.matches(event) and not own:
            yield Turn("user", f"[The agent {event.author} answered]\n{event.text}")
        elif Kind.ANSWER.matches(event) and "stopped" in event.data:
            stopped_words = f"{event.text}\n\n"
        elif Kind.REMINDER.matches(event) and own:
            yield Turn("user", event.text)
        elif Kind.ANSWER.matches(event) and not answered:
            yield Turn("assistant", event.text)
        elif Kind.STATUS.matches(event) and event.data["status"] in (Status.FAILED, Status.CANCELLED):
            yield Turn("assistant", f"{stopped_words}(This request ended unfinished. {event.text[:300]})")
        elif Kind.HAND_OFF.matches(event):
            yield Turn(
                "user", f"[Your teammate {event.data['by']} hands you this part. Do it, then report]\n{event.text}"
            )
        elif Kind.HAND_BACK.matches(event) and is_model_input(event):
            outcome = "could not finish" if event.data["failed"] else "has done"
            yield Turn("user", f"[Your teammate {event.author} {outcome} step {event.data['step']}]\n{event.text}")
        elif Kind.PLAN.matches(event) and own and is_model_input(event):
            yield Turn("user", _decision(event.data["plan"]))


def _question(event: Event[Question]) -> str:
    attached = "".join(f"\n[Attached file: {path}]" for path in event.data.get("attachments", ()))
    when = _minute(event.id // (60 * clock.SECOND), event.data.get("zone", "UTC"))
    return f"[{when}, from {event.author}]\n{event.text}{attached}"


@functools.lru_cache(maxsize=4096)
def _minute(minute: int, zone: str) -> str:
    return f"{clock.to_datetime(minute * 60 * clock.SECOND).astimezone(cron.parse_zone(zone)):%a %Y-%m-%d %H:%M} {zone}"


def _reply(event: Event[ModelResponse], results: dict[str, Event[ToolResponse]], provider: str) -> Iterator[Turn]:
    data = event.data
    calls = [Call(call["call_id"], call["name"], call["arguments"]) for call in data["calls"]]
    yield Turn("assistant", event.text, calls, data.get("private") if data["provider"] == provider else None)
    for call in data["calls"]:
        result = results.get(call["ref"])
        text, failed = (_result(result), result.data["failed"]) if result else (NO_RESULT, True)
        yield Turn("tool", text, call_id=call["call_id"], failed=failed)


def _result(event: Event[ToolResponse]) -> str:
    """The model's own turn stays as it wrote it, since providers sign it. Long values come last, where text is cut."""
    text = event.text or "(no output)"
    if not (correction := event.data.get("correction")):
        return text
    told = f"[{correction['by']} corrected this call, and it ran with their values in place of yours]"
    advice = "[The correction outranks the request. Do not repeat the call with your values; go on with these]"
    return f"{told}\n{text}\n{advice}\n{correction['values']}"


def _decision(plan: PlanSnapshot) -> str:
    if plan["status"] == PlanStatus.REVISED:
        return f"[{plan['decided_by']} asks for changes to the plan. Call propose_plan again]\n{plan['feedback']}"
    steps = "\n".join(f"{number}. {step['title']}" for number, step in enumerate(plan["steps"], 1))
    return (
        "[The plan stands. Carry it out now, and call finish_step with the outcome of each of your steps. "
        f"A teammate's step runs by itself when its turn comes]\n{steps}\n{plan['feedback'] or ''}"
    ).strip()
