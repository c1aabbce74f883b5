"""Running the tool calls of one reply. A call with a side effect runs at most once, whatever crashes."""

import contextlib
import itertools
import logging
import time
from dataclasses import dataclass
from typing import Any, TypeVar

import gevent.pool

from jobs.engine import approvals, hooks, limits, toolbox
from jobs.engine.context import Conversation
from jobs.engine.run import Run
from jobs.tools.base import Result, Tool
from webapp.core import files
from webapp.core.chats.event_types import (
    Correction,
    Event,
    EventKind,
    Kind,
    ModelResponse,
    RequestedCall,
    ToolCall,
    ToolResponse,
)
from webapp.infra import exact_json
from webapp.infra.db import outages
from webapp.infra.db.columns import storable
from webapp.infra.errors import Invalid, Problem
from webapp.infra.process import logs

MAX_RESULT = 32_000  # characters
MAX_PARALLEL = 8
UNKNOWN_OUTCOME = (
    "This call began, but the server restarted before its result was saved. It was not run again, and it may or may "
    "not have taken effect. Check before you repeat it."
)

WithRef = TypeVar("WithRef", ToolCall, ToolResponse)

log = logging.getLogger(__name__)


@dataclass
class _Call:
    request: RequestedCall
    tool: Tool | Result  # or what the model is told instead
    control: bool  # one of the engine's own tools
    needs_approval: bool
    correction: Correction | None = None

    @property
    def parallel_safe(self) -> bool:
        return isinstance(self.tool, Result) or (self.tool.read_only and not self.control and not self.needs_approval)


def execute_all(run: Run, reply: Event[ModelResponse], conversation: Conversation) -> list[Event[ToolResponse]]:
    """The result of each call, in order. Read-only calls that follow one another run together."""
    if not (calls := reply.data["calls"]):
        return []
    done = _by_ref(run, Kind.TOOL_RESPONSE)
    own, controls = toolbox.agent_tools(run), toolbox.engine_tools(run, conversation)
    pending = [
        _prepare(run, call, own | controls, call["name"] in controls) for call in calls if call["ref"] not in done
    ]
    for parallel_safe, group in itertools.groupby(pending, lambda call: call.parallel_safe):
        for batch in [list(group)] if parallel_safe else ([call] for call in group):
            run.journal.pause_if_draining()
            _run_batch(run, batch)
            limits.check_repeats(run)
    done = _by_ref(run, Kind.TOOL_RESPONSE)
    return [done[call["ref"]] for call in calls]


def _by_ref(run: Run, kind: EventKind[WithRef]) -> dict[str, Event[WithRef]]:
    return {event.data["ref"]: event for event in kind.filter(run.events)}


def _prepare(run: Run, request: RequestedCall, tools: dict[str, Tool | str], control: bool) -> _Call:
    usable = ", ".join(name for name, tool in tools.items() if isinstance(tool, Tool)) or "none"
    tool = tools.get(request["name"], f"You have no tool named {request['name']}. Your tools: {usable}.")
    if isinstance(tool, str):
        return _Call(request, Result(tool, failed=True), control, False)
    approved, correction = approvals.as_approved(run, request)
    return _Call(approved, tool, control, not control and approvals.must_wait(run, tool, request), correction)


def _run_batch(run: Run, batch: list[_Call]) -> None:
    started = _by_ref(run, Kind.TOOL_CALL)
    for call in batch:
        earlier = started.get(call.request["ref"])
        if call.needs_approval and (instead := approvals.wait(run, call.request)):
            call.tool = instead
        elif earlier and not call.control and not earlier.data["control"] and not _read_only(call):
            call.tool = Result(UNKNOWN_OUTCOME, failed=True)
        if not earlier:
            run.log(Kind.TOOL_CALL, call.request["name"], ToolCall(**call.request, control=call.control))
    has_side_effect = not (batch[0].control or batch[0].parallel_safe or _read_only(batch[0]))
    run.commit(durable=has_side_effect)  # a power cut must not undo the record that a side effect began
    with run.writing() if has_side_effect else contextlib.nullcontext():
        outcomes = _perform_all(run, batch)
    for call, (result, ms) in zip(batch, outcomes, strict=True):
        text = _truncate(run, call, storable(result.text))
        response = run.log(Kind.TOOL_RESPONSE, text, _response(call, result, ms, read_only=not has_side_effect))
        if has_side_effect:
            run.commit()
            hooks.of(run).after_tool(run, response)


def _response(call: _Call, result: Result, ms: int, *, read_only: bool) -> ToolResponse:
    data: ToolResponse = {
        "ref": call.request["ref"],
        "call_id": call.request["call_id"],
        "name": call.request["name"],
        "failed": result.failed,
        "ms": ms,
        "control": call.control,
        "read_only": read_only,
    }
    if result.files:
        data["files"] = result.files
    if result.extra:
        data["extra"] = result.extra
    if result.skipped:
        data["skipped"] = True
    if call.correction:
        data["correction"] = call.correction
    if result.ends_turn:
        data["ends_turn"] = True
    return data


def _read_only(call: _Call) -> bool:
    return isinstance(call.tool, Tool) and call.tool.read_only


def _perform_all(run: Run, batch: list[_Call]) -> list[tuple[Result, int]]:
    if len(batch) == 1:
        return [_perform(run, batch[0])]
    pool = gevent.pool.Pool(MAX_PARALLEL)
    try:
        return [greenlet.get() for greenlet in [pool.spawn(_perform, run, call) for call in batch]]
    finally:
        pool.kill()


def _perform(run: Run, call: _Call) -> tuple[Result, int]:
    if isinstance(call.tool, Result):
        return call.tool, 0
    logs.task_id.set(run.task.id)
    started = time.monotonic()
    subject: Any = run if call.control else run.context
    try:
        result = call.tool.run(subject, _arguments(call.request["arguments"]))
    except Problem as problem:
        result = Result(problem.message, failed=True)
    except Exception as error:
        if call.control or outages.explain(error):
            raise
        log.exception("The tool %s failed", call.tool.name)
        result = Result("The tool failed with an internal error.", failed=True)
    return result if isinstance(result, Result) else Result(result), round((time.monotonic() - started) * 1000)


def _arguments(text: str) -> dict[str, Any]:
    try:
        arguments = exact_json.loads(text)
    except ValueError as error:
        advice = "If your output limit cut them off, send less at a time."
        raise Invalid(f"The arguments are not valid JSON: {error}. {advice}") from None
    if not isinstance(arguments, dict):
        raise Invalid("The arguments must be a JSON object.")
    return arguments


def _truncate(run: Run, call: _Call, text: str) -> str:
    """A long result keeps its start and its end, where errors tend to be."""
    if len(text) <= MAX_RESULT:
        return text
    path = f"{files.RESULTS_FOLDER}/{run.task.id}-{call.request['ref']}.txt"
    try:
        with run.writing():
            files.write(run.scope, path, text.encode())
        kept = f"The whole result is in the file {path}."
    except Problem as problem:
        kept = f"The whole result could not be kept: {problem.message}"
    head, tail = text[: MAX_RESULT - 5000], text[-4000:]
    return f"{head}\n\n[Cut: {len(text) - len(head) - len(tail):,} characters are left out here. {kept}]\n\n{tail}"
