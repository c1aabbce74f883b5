"""Running the tool calls of one reply. A call with a side effect runs at most once, whatever crashes."""

import itertools
import logging
import time
from dataclasses import dataclass
from typing import Any

import gevent.pool
import orjson

from jobs.engine import limits, planning, toolbox
from jobs.engine.context import Conversation
from jobs.engine.run import Run
from jobs.tools.base import Result, Tool
from webapp.core import files
from webapp.core.chats.events import Event, Kind
from webapp.infra.db import outages
from webapp.infra.db.columns import storable
from webapp.infra.errors import Invalid, Problem
from webapp.infra.process import logs

MAX_RESULT = 32_000  # characters
RESULTS_FOLDER = ".results"
MAX_PARALLEL = 8
UNKNOWN_OUTCOME = (
    "This call began, but the server restarted before its result was saved. It was not run again, and it may or may "
    "not have taken effect. Check before you repeat it."
)

log = logging.getLogger(__name__)


@dataclass
class _Call:
    call: dict[str, str]  # ref, call_id, name, arguments
    tool: Tool | str  # or why there is none
    control: bool
    asks: bool

    @property
    def harmless(self) -> bool:
        return isinstance(self.tool, str) or (self.tool.read_only and not self.control and not self.asks)


def execute_all(run: Run, reply: Event, conversation: Conversation) -> list[Event]:
    """The result of each call, in order. Read-only calls that follow one another run together."""
    if not (calls := reply.data["calls"]):
        return []
    done = _by_ref(run, Kind.TOOL_RESPONSE)
    own, controls = toolbox.agent_tools(run), toolbox.engine_tools(run, conversation)
    jobs = [_prepare(run, call, own | controls, call["name"] in controls) for call in calls if call["ref"] not in done]
    for harmless, group in itertools.groupby(jobs, lambda job: job.harmless):
        for batch in [list(group)] if harmless else ([job] for job in group):
            run.journal.pause_if_draining()
            _run_batch(run, batch)
            limits.check_repeats(run)
    done = _by_ref(run, Kind.TOOL_RESPONSE)
    return [done[call["ref"]] for call in calls]


def _by_ref(run: Run, kind: Kind) -> dict[str, Event]:
    return {event.data["ref"]: event for event in run.events if event.kind == kind}


def _prepare(run: Run, call: dict[str, str], tools: dict[str, Tool | str], control: bool) -> _Call:
    usable = ", ".join(name for name, tool in tools.items() if isinstance(tool, Tool)) or "none"
    tool = tools.get(call["name"], f"You have no tool named {call['name']}. Your tools: {usable}.")
    if control or isinstance(tool, str):
        return _Call(call, tool, control, False)
    asks = tool.ask_first or tool.name in run.agent.profile.ask_first
    return _Call(call, tool, control, asks or bool(planning.answer_to(run, call)))  # an answer outlasts the setting


def _run_batch(run: Run, batch: list[_Call]) -> None:
    begun = _by_ref(run, Kind.TOOL_CALL)
    for job in batch:
        earlier = begun.get(job.call["ref"])
        if job.asks and (refusal := planning.ask_first(run, job.call)):
            job.tool = refusal
        elif earlier and not job.control and not earlier.data["control"] and not _read_only(job):
            job.tool = UNKNOWN_OUTCOME
        if not earlier:
            run.log(Kind.TOOL_CALL, job.call["name"], control=job.control, **job.call)
    acts = not (batch[0].control or batch[0].harmless or _read_only(batch[0]))
    run.commit(durable=acts)  # a power cut must not undo the record that a side effect began
    for job, (result, ms) in zip(batch, _perform_all(run, batch), strict=True):
        facts = {name: job.call[name] for name in ("ref", "call_id", "name")}
        facts |= {name: value for name in ("files", "extra", "ends_turn") if (value := getattr(result, name))}
        text = _within_limit(run, job, storable(result.text))
        response = run.log(
            Kind.TOOL_RESPONSE, text, failed=result.failed, ms=ms, control=job.control, read_only=not acts, **facts
        )
        if acts:
            run.commit()
            run.hooks.after_tool(run, response)


def _read_only(job: _Call) -> bool:
    return isinstance(job.tool, Tool) and job.tool.read_only


def _perform_all(run: Run, batch: list[_Call]) -> list[tuple[Result, int]]:
    if len(batch) == 1:
        return [_perform(run, batch[0])]
    pool = gevent.pool.Pool(MAX_PARALLEL)
    try:
        return [greenlet.get() for greenlet in [pool.spawn(_perform, run, job) for job in batch]]
    finally:
        pool.kill()


def _perform(run: Run, job: _Call) -> tuple[Result, int]:
    if isinstance(job.tool, str):
        return Result(job.tool, failed=True), 0
    logs.task_id.set(run.task.id)
    started = time.monotonic()
    subject: Any = run if job.control else run.context
    try:
        result = job.tool.run(subject, _arguments(job.call["arguments"]))
    except Problem as problem:
        result = Result(problem.message, failed=True)
    except Exception as error:
        if job.control or outages.explain(error):
            raise
        log.exception("The tool %s failed", job.tool.name)
        result = Result("The tool failed with an internal error.", failed=True)
    return result if isinstance(result, Result) else Result(result), round((time.monotonic() - started) * 1000)


def _arguments(text: str) -> dict[str, Any]:
    try:
        arguments = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        advice = "If your output limit cut them off, send less at a time."
        raise Invalid(f"The arguments are not valid JSON: {error}. {advice}") from None
    if not isinstance(arguments, dict):
        raise Invalid("The arguments must be a JSON object.")
    return arguments


def _within_limit(run: Run, job: _Call, text: str) -> str:
    """A long result keeps its start and its end, where errors tend to be."""
    if len(text) <= MAX_RESULT:
        return text
    path = f"{RESULTS_FOLDER}/{run.task.id}-{job.call['ref']}.txt"
    try:
        files.write(run.scope, path, text.encode())
        kept = f"The whole result is in the file {path}."
    except Problem as problem:
        kept = f"The whole result could not be kept: {problem.message}"
    head, tail = text[: MAX_RESULT - 5000], text[-4000:]
    return f"{head}\n\n[Cut: {len(text) - len(head) - len(tail):,} characters are left out here. {kept}]\n\n{tail}"
