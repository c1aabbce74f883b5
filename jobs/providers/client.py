"""One attempt at one model call. Retries and fallbacks are the engine's."""

import contextlib
import dataclasses
import functools
import importlib
import itertools
import re
import secrets
import time
from collections.abc import Iterator
from typing import Any

import orjson
from urllib3 import BaseHTTPResponse

from jobs.providers import faults, mock, stream, thinking, transport
from jobs.providers.base import ModelError, OnText, Reply, Request, Usage
from jobs.providers.faults import Garbled, Refused
from jobs.providers.stream import Cut
from jobs.providers.wires import Wire
from webapp.core.providers import MOCK, Endpoint
from webapp.infra.db.columns import storable
from webapp.infra.text.i18n import _

DEADLINE_SECONDS = 1200
SILENCE_SECONDS = 300  # a local model may read a long prompt for minutes before its first word
MAX_REPLY_CHARACTERS = 2_000_000
_ERROR_BYTES = 2**20
_NO_IMAGES = "image_url|image input|support image|support vision|multimodal"
MISSHAPEN = (AttributeError, KeyError, IndexError, TypeError)


@dataclasses.dataclass(slots=True)
class _Habits:
    """What this process has learnt about one model."""

    refused: set[str] = dataclasses.field(default_factory=set)
    thinks_untagged: bool = False


@functools.lru_cache(maxsize=1024)
def _habits(_base_url: str, _kind: str, _model: str) -> _Habits:
    return _Habits()


@functools.cache
def wire_of(kind: str) -> type[Wire]:
    return importlib.import_module(f"jobs.providers.wires.{kind.replace('-', '_')}").Format


def complete(endpoint: Endpoint, request: Request, on_text: OnText, seconds: float = DEADLINE_SECONDS) -> Reply:
    """Stream the answer to `on_text`. The reply's text is final, and may differ from what was streamed."""
    if endpoint.kind == MOCK:
        return mock.complete(request, on_text)
    if not request.model:
        raise ModelError(_("“%(name)s” has no default model. Pick one on the Providers page.", name=endpoint.name))
    habits, deadline = _habits(endpoint.base_url, endpoint.kind, request.model), time.monotonic() + seconds
    refused = set(habits.refused)
    with faults.explained(endpoint, request.model):
        while True:
            wire = wire_of(endpoint.kind)(endpoint, request, refused)
            body = {key: value for key, value in wire.body().items() if key not in refused}
            try:
                with opened(endpoint, wire.route, stream.dump(body), min(seconds, SILENCE_SECONDS)) as response:
                    _read(wire, response, deadline, on_text, thinking.Filter(habits.thinks_untagged))
            except Refused as refusal:
                request = _give_way(refusal, wire, body)
            else:
                # Other requests may have a temperature or a history that this model does accept.
                habits.refused = refused - {"temperature", "thinking"}
                return _finish(wire, habits)


@contextlib.contextmanager
def opened(endpoint: Endpoint, route: str, body: bytes | None, silence: float) -> Iterator[BaseHTTPResponse]:
    """A response whose status is 200."""
    base, mark, query = endpoint.base_url.partition("?")
    headers = wire_of(endpoint.kind).headers(endpoint.api_key)
    with transport.send(base + route + mark + query, headers, body, silence) as response:
        if response.status != 200:
            content = b"".join(transport.pieces(response, time.monotonic() + silence, _ERROR_BYTES))
            try:
                said = stream.load(content)
            except (ValueError, RecursionError):
                said = content.decode(errors="replace")
            raise Refused(said, response.status, response.headers)
        yield response


def _give_way(refusal: Refused, wire: Wire, body: dict[str, Any]) -> Request:
    """The request to send again, without the one thing that was refused. Raises the refusal if there is none."""
    request = wire.request
    if refusal.blames_request:
        for name, pattern in wire.optional.items():
            if name not in wire.refused and re.search(pattern, refusal.clues):
                wire.refused.add(name)
                if name in body or wire.body() != body:
                    return request
        if any(turn.images for turn in request.turns) and re.search(_NO_IMAGES, refusal.clues):
            note = "\n[An image was attached, but this model could not take it.]"
            turns = [dataclasses.replace(t, text=t.text + note, images=[]) if t.images else t for t in request.turns]
            return dataclasses.replace(request, turns=turns)
    raise refusal


def _read(wire: Wire, response: BaseHTTPResponse, deadline: float, on_text: OnText, answer: thinking.Filter) -> None:
    shown = size = 0
    for events in _batches(response, deadline):
        try:
            ended = wire.read(events)
            fresh, shown = "".join(wire.text[shown:]), len(wire.text)
        except MISSHAPEN:
            raise Garbled from None
        if (size := size + len(fresh)) > MAX_REPLY_CHARACTERS:
            raise transport.TooBig
        if fresh := answer.feed(fresh):
            on_text(storable(fresh))
        if ended:
            break
    transport.linger(response)


def _batches(response: BaseHTTPResponse, deadline: float) -> Iterator[list[Any]]:
    """The events in each piece of the body."""
    pieces, events = transport.pieces(response, deadline), stream.Events()
    first = next((piece for piece in pieces if piece.strip()), b"")
    if first.lstrip().startswith(b"<"):
        raise Garbled
    if first.lstrip().startswith((b"{", b"[")):  # an error, or a server that does not stream
        try:
            whole = stream.load(first + b"".join(pieces))
        except (ValueError, RecursionError):
            raise Cut from None
        yield whole if isinstance(whole, list) else [whole]
        return
    for piece in itertools.chain([first or b"\n"], pieces, [b"\n"]):
        yield events.feed(piece)
        if events.done:
            break
    if events.unfinished:
        raise Cut


def _finish(wire: Wire, habits: _Habits) -> Reply:
    try:
        reply = wire.reply()
        if habits.thinks_untagged and reply.truncated and thinking.CLOSE not in reply.text:
            reply.text = thinking.OPEN + reply.text  # it was still thinking
        elif reply.text:
            habits.thinks_untagged = not reply.reasoning and thinking.starts_untagged(reply.text)
        thought, reply.text = thinking.split(stream.clean(reply.text))
        reply.reasoning, reply.private = stream.clean(reply.reasoning + thought), stream.clean(reply.private)
        _tidy_calls(reply, wire.request)
    except MISSHAPEN:
        raise Garbled from None
    written = len(reply.text) + len(reply.reasoning) + sum(len(call.arguments) for call in reply.calls)
    if written > MAX_REPLY_CHARACTERS:
        raise transport.TooBig
    if not reply.usage.input:  # limits must hold for a service that reports nothing, so estimate
        guess = estimate(wire.request, written)
        reply.usage = Usage(guess.input, reply.usage.output or guess.output)
    reply.usage.cached = min(reply.usage.cached, reply.usage.input)
    return reply


def estimate(request: Request, written: int) -> Usage:
    """The tokens of a call whose reply has this many characters."""
    read = sum(len(turn.text) + sum(len(call.arguments) for call in turn.calls) for turn in request.turns)
    return Usage((len(request.system) + read) // 3 + 1, written // 3 + 1)


def _tidy_calls(reply: Reply, request: Request) -> None:
    """Give each call an id of its own, and a name and arguments that providers accept when they come back."""
    taken = {"", *(turn.call_id for turn in request.turns)}
    for call in reply.calls:
        call.id, call.name = stream.clean(str(call.id)), re.sub("[^A-Za-z0-9_-]", "_", str(call.name)[:64] or "_")
        if call.id in taken:
            call.id = f"call_{secrets.token_hex(12)}"
        taken.add(call.id)
        call.arguments = stream.clean(call.arguments).strip() or "{}"
        with contextlib.suppress(ValueError, RecursionError, orjson.JSONEncodeError):
            value = stream.load(call.arguments)
            call.arguments = stream.dump({} if value is None else stream.clean(value)).decode()
