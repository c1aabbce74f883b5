"""Turns an event of a run into what viewers are shown. Only the fields that are named here ever leave."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import orjson

from webapp.core.builds import catalog, privacy, runs, screenshots
from webapp.core.builds.privacy import Scrubber
from webapp.core.builds.tables import Build
from webapp.core.chats import events
from webapp.core.chats.events import Event, Kind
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
_CONTENTS = ("content", "oldString", "newString")  # a README may speak of .env without being secret
_STEP_FIELDS = ("title", "description", "agent", "status")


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

    def scenes(self, event: Event, scrubber: Scrubber) -> list[PublicEvent]:
        author = event.author_title or event.author if event.agent_id else None  # people stay unnamed
        return [
            PublicEvent(
                name, _cut(scrubber.data(data), MAX_TOOL_TEXT if name.startswith("tool") else MAX_MESSAGE), author
            )
            for name, data in self._read(event)
        ]

    def _read(self, event: Event) -> Iterator[tuple[str, dict[str, Any]]]:
        data = event.data
        if event.kind == Kind.QUESTION:
            yield "request", {"text": event.text}
        elif event.kind == Kind.STATUS:
            yield from _status(event)
        elif event.kind == Kind.PLAN and not data["plan"]["call"] and data["change"] not in _ENDED_PLANS:
            steps = [{name: step[name] for name in _STEP_FIELDS} for step in data["plan"]["steps"]]
            yield "plan", {"steps": steps, "revision": data["plan"]["revision"], "title": data["plan"]["title"]}
        elif event.kind in (Kind.TOOL_CALL, Kind.TOOL_RESPONSE) and not data.get("control"):
            yield self._tool(event)
        elif _is_speech(event):
            yield "message", {"role": "assistant", "text": _without_provider_facts(event.wording)}
        elif event.kind == Kind.ERROR:
            message = _without_provider_facts(event.wording)
            yield "error", {"message": message, "recoverable": bool(data.get("recoverable"))}
        elif event.kind == Kind.COMMIT:
            yield "commit", {"sha": data["sha"], "message": event.text, "files": data["files"]}
        elif event.kind == Kind.SCREENSHOT:
            url = screenshots.url_of(self._slug, data["picture"])
            yield "screenshot", {"url": url, "caption": event.text, "id": data["picture"]}

    def _tool(self, event: Event) -> tuple[str, dict[str, Any]]:
        call = self._note(event) if event.kind == Kind.TOOL_CALL else self._call_before(event)
        both = {"tool": event.data["name"], "args": call.args, "callId": _call_id(event)}
        if event.kind == Kind.TOOL_CALL:
            return "tool_call", both
        text = HIDDEN if call.is_secret else event.text
        return "tool_result", both | {"result": text} | ({"error": text} if event.data.get("failed") else {})

    def _note(self, event: Event) -> _Call:
        try:
            args = orjson.loads(event.data["arguments"])
        except orjson.JSONDecodeError:
            args = None
        if not isinstance(args, dict):
            call = _Call({}, True)
        elif privacy.names_secret_file(" ".join(str(value) for name, value in args.items() if name not in _CONTENTS)):
            call = _Call({name: value if name == "path" else HIDDEN for name, value in args.items()}, True)
        else:
            call = _Call(_shallow(args), event.data["name"] in PRIVATE_TOOLS)
        self._calls[_call_id(event)] = call
        if len(self._calls) > REMEMBERED_CALLS:
            del self._calls[next(iter(self._calls))]
        return call

    def _call_before(self, response: Event) -> _Call:
        if call := self._calls.pop(_call_id(response), None):
            return call
        earlier = events.page(self._channel_id, before=response.id, kinds=[Kind.TOOL_CALL])[0]
        found = next((event for event in reversed(earlier) if _call_id(event) == _call_id(response)), None)
        return self._note(found) if found else _Call({}, True)


def _without_provider_facts(text: Any) -> Any:
    """A provider's address, and its own words about the account, stay on the task's page."""
    if not isinstance(text, Message):
        return text
    values = {name: _without_provider_facts(value) for name, value in text.values.items()}
    return Message(text.template, values | {name: "…" for name in ("address", "detail") if name in values})


def _call_id(event: Event) -> str:
    return f"call_{event.task_id[-12:]}_{event.data['ref'].replace('.', '_')}"


def _is_speech(event: Event) -> bool:
    beside_calls = event.kind == Kind.LLM_RESPONSE and event.data.get("calls") and not event.data.get("purpose")
    return bool(event.text.strip() and (beside_calls or event.kind in (Kind.ANSWER, Kind.PROGRESS, Kind.HAND_BACK)))


def _status(event: Event) -> Iterator[tuple[str, dict[str, Any]]]:
    status = event.data["status"]
    yield "status", {"status": status if status == Status.PLANNING else catalog.status_for(status)}
    if status in FINAL:
        yield "done", {"runId": runs.public_id(event.task_id), "finalStatus": status}


def _shallow(data: Any, depth: int = 8) -> Any:
    """A model may nest its arguments deeper than Python can walk."""
    if isinstance(data, dict):
        return {name: _shallow(value, depth - 1) for name, value in data.items()} if depth else "…"
    if isinstance(data, list):
        return [_shallow(value, depth - 1) for value in data[:100]] if depth else "…"
    return data


def _cut(data: Any, limit: int) -> Any:
    return privacy.each_text(data, lambda text: texts.truncate(text, limit))
