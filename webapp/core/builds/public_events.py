"""Turns an event of a run into what viewers are shown. Only the fields that are named here ever leave."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import orjson

from webapp.core.builds import catalog, privacy, runs, screenshots
from webapp.core.builds.privacy import Scrubber
from webapp.core.builds.tables import Build
from webapp.core.chats import events
from webapp.core.chats.event_types import Event, Kind, PlanSnapshot, StatusChange, ToolCall, ToolResponse
from webapp.core.chats.plans import PlanStatus
from webapp.core.chats.tasks import FINAL, Status
from webapp.infra.text import texts
from webapp.infra.text.i18n import Message, _

PUBLIC_NAMES = frozenset({"plan", "tool_call", "tool_result", "message", "screenshot", "commit", "error", "done"})
MAX_TOOL_TEXT = 4000
MAX_MESSAGE = 20_000
REMEMBERED_CALLS = 200
HIDDEN = _("(hidden)")
PRIVATE_TOOLS = ("recall_memory",)  # it knows the project's other chats

_ENDED_PLANS = (PlanStatus.REJECTED, PlanStatus.REVISED, PlanStatus.EXPIRED, PlanStatus.CANCELLED)
_CONTENT_ARGUMENTS = ("content", "oldString", "newString")  # a README may speak of .env without being secret


class PublicEvent(NamedTuple):
    """Those with one of the `PUBLIC_NAMES` are the API's events. The live page also gets `request` and `status`."""

    name: str
    data: dict[str, Any]
    author: str | None = None


class _Call(NamedTuple):
    args: Any
    is_secret: bool


class Projector:
    def __init__(self, build: Build) -> None:
        self._slug, self._channel_id = build.slug, build.channel.id
        self._calls: dict[str, _Call] = {}

    def project(self, event: Event, scrubber: Scrubber) -> list[PublicEvent]:
        author = event.author_title or event.author if event.agent_id else None  # people stay unnamed
        return [
            PublicEvent(
                name, _truncate(scrubber.data(data), MAX_TOOL_TEXT if name.startswith("tool") else MAX_MESSAGE), author
            )
            for name, data in self._read(event)
        ]

    def _read(self, event: Event) -> Iterator[tuple[str, dict[str, Any]]]:
        if Kind.QUESTION.matches(event):
            yield "request", {"text": event.text}
        elif Kind.STATUS.matches(event):
            yield from _status(event)
        elif Kind.PLAN.matches(event) and not event.data["plan"]["call"]:
            if event.data["change"] not in _ENDED_PLANS:
                yield "plan", _plan(event.data["plan"])
        elif Kind.TOOL_CALL.matches(event) and not event.data["control"]:
            yield "tool_call", _tool(event, self._remember(event))
        elif Kind.TOOL_RESPONSE.matches(event) and not event.data["control"]:
            call = self._call_before(event)
            text = HIDDEN if call.is_secret else event.text
            yield (
                "tool_result",
                _tool(event, call) | {"result": text} | ({"error": text} if event.data["failed"] else {}),
            )
        elif _is_message(event):
            yield "message", {"role": "assistant", "text": _redact_provider(event.wording)}
        elif Kind.ERROR.matches(event):
            message = _redact_provider(event.wording)
            yield "error", {"message": message, "recoverable": bool(event.data.get("recoverable"))}
        elif Kind.COMMIT.matches(event):
            yield "commit", {"sha": event.data["sha"], "message": event.text, "files": event.data["files"]}
        elif Kind.SCREENSHOT.matches(event):
            url = screenshots.url_of(self._slug, event.data["picture"])
            yield "screenshot", {"url": url, "caption": event.text, "id": event.data["picture"]}

    def _remember(self, event: Event[ToolCall]) -> _Call:
        try:
            args = orjson.loads(event.data["arguments"])
        except orjson.JSONDecodeError:
            args = None
        if not isinstance(args, dict):
            call = _Call({}, True)
        elif privacy.names_secret_file(
            " ".join(str(value) for name, value in args.items() if name not in _CONTENT_ARGUMENTS)
        ):
            call = _Call({name: value if name == "path" else HIDDEN for name, value in args.items()}, True)
        else:
            call = _Call(_limit_depth(args), event.data["name"] in PRIVATE_TOOLS)
        self._calls[_call_id(event)] = call
        if len(self._calls) > REMEMBERED_CALLS:
            del self._calls[next(iter(self._calls))]
        return call

    def _call_before(self, response: Event[ToolResponse]) -> _Call:
        if call := self._calls.pop(_call_id(response), None):
            return call
        earlier = Kind.TOOL_CALL.filter(events.page(self._channel_id, before=response.id, kinds=[Kind.TOOL_CALL])[0])
        found = next((event for event in reversed(earlier) if _call_id(event) == _call_id(response)), None)
        return self._remember(found) if found else _Call({}, True)


def _redact_provider(text: Any) -> Any:
    """A provider's address, and its own words about the account, stay on the task's page."""
    if not isinstance(text, Message):
        return text
    values = {name: _redact_provider(value) for name, value in text.values.items()}
    return Message(text.template, values | {name: "…" for name in ("address", "detail") if name in values})


def _plan(plan: PlanSnapshot) -> dict[str, Any]:
    steps = [
        {"title": step["title"], "description": step["description"], "agent": step["agent"], "status": step["status"]}
        for step in plan["steps"]
    ]
    return {"steps": steps, "revision": plan["revision"], "title": plan["title"]}


def _tool(event: Event[ToolCall | ToolResponse], call: _Call) -> dict[str, Any]:
    return {"tool": event.data["name"], "args": call.args, "callId": _call_id(event)}


def _call_id(event: Event[ToolCall | ToolResponse]) -> str:
    return f"call_{event.task_id[-12:]}_{event.data['ref'].replace('.', '_')}"


def _is_message(event: Event) -> bool:
    beside_calls = Kind.LLM_RESPONSE.matches(event) and event.data.get("calls") and not event.data.get("purpose")
    return bool(event.text.strip() and (beside_calls or event.kind in (Kind.ANSWER, Kind.PROGRESS, Kind.HAND_BACK)))


def _status(event: Event[StatusChange]) -> Iterator[tuple[str, dict[str, Any]]]:
    status = event.data["status"]
    yield "status", {"status": status if status == Status.PLANNING else catalog.status_for(status)}
    if status in FINAL:
        yield "done", {"runId": runs.public_id(event.task_id), "finalStatus": status}


def _limit_depth(data: Any, depth: int = 8) -> Any:
    """A model may nest its arguments deeper than Python can walk."""
    if isinstance(data, dict):
        return {name: _limit_depth(value, depth - 1) for name, value in data.items()} if depth else "…"
    if isinstance(data, list):
        return [_limit_depth(value, depth - 1) for value in data[:100]] if depth else "…"
    return data


def _truncate(data: Any, limit: int) -> Any:
    return privacy.map_strings(data, lambda text: texts.truncate(text, limit))
