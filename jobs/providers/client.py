"""One attempt at one model call. The engine handles retries and fallbacks."""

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

from jobs.providers import errors, mock, stream, text_calls, thinking, transport
from jobs.providers.base import ModelError, OnText, Reply, Request, Usage
from jobs.providers.errors import MalformedResponseError, ProviderError
from jobs.providers.stream import IncompleteStreamError
from jobs.providers.wires import Wire
from webapp.core.providers import MOCK, Endpoint
from webapp.infra.db.columns import storable
from webapp.infra.text.i18n import _

DEADLINE_SECONDS = 1200
READ_TIMEOUT_SECONDS = 300  # a local model may read a long prompt for minutes before its first word
MAX_REPLY_CHARACTERS = 2_000_000
_ERROR_BYTES = 2**20
_NO_IMAGES = "image_url|image input|support image|support vision|multimodal"
SHAPE_ERRORS = (AttributeError, KeyError, IndexError, TypeError)


@dataclasses.dataclass(slots=True)
class _Quirks:
    """What this process has learnt about one model: the options it refuses, and how it marks its reasoning."""

    refused: set[str] = dataclasses.field(default_factory=set)
    omits_think_tag: bool = False


@functools.lru_cache(maxsize=1024)
def _quirks_for(_base_url: str, _kind: str, _model: str) -> _Quirks:
    return _Quirks()


@functools.cache
def wire_class(kind: str) -> type[Wire]:
    return importlib.import_module(f"jobs.providers.wires.{kind.replace('-', '_')}").Format


def complete(endpoint: Endpoint, request: Request, on_text: OnText, seconds: float = DEADLINE_SECONDS) -> Reply:
    """Stream the answer to `on_text`. The reply's text is final, and may differ from what was streamed."""
    if endpoint.kind == MOCK:
        return mock.complete(request, on_text)
    if not request.model:
        raise ModelError(_("“%(name)s” has no default model. Pick one on the Providers page.", name=endpoint.name))
    quirks, deadline = _quirks_for(endpoint.base_url, endpoint.kind, request.model), time.monotonic() + seconds
    refused = set(quirks.refused)
    with errors.as_model_error(endpoint, request.model):
        while True:
            wire = wire_class(endpoint.kind)(endpoint, request, refused)
            body = {key: value for key, value in wire.body().items() if key not in refused}
            try:
                with open_response(
                    endpoint, wire.route, stream.dump_json(body), min(seconds, READ_TIMEOUT_SECONDS)
                ) as response:
                    _read_stream(wire, response, deadline, on_text, thinking.StreamFilter(quirks.omits_think_tag))
            except ProviderError as error:
                request = _without_refused_option(error, wire, body)
            else:
                # Other requests may have a temperature or a history that this model does accept.
                quirks.refused = refused - {"temperature", "thinking"}
                return _finalize_reply(wire, quirks)


@contextlib.contextmanager
def open_response(
    endpoint: Endpoint, route: str, body: bytes | None, read_timeout: float
) -> Iterator[BaseHTTPResponse]:
    """Send a request and yield the response. Raises `ProviderError` unless its status is 200."""
    base, separator, query = endpoint.base_url.partition("?")
    headers = wire_class(endpoint.kind).headers(endpoint.api_key)
    with transport.send(base + route + separator + query, headers, body, read_timeout) as response:
        if response.status != 200:
            content = b"".join(transport.read_chunks(response, time.monotonic() + read_timeout, _ERROR_BYTES))
            try:
                error_body = stream.parse_json(content)
            except (ValueError, RecursionError):
                error_body = content.decode(errors="replace")
            raise ProviderError(error_body, response.status, response.headers)
        yield response


def _without_refused_option(error: ProviderError, wire: Wire, body: dict[str, Any]) -> Request:
    """The request to retry, without the option or images that the error names. Re-raises if it names neither."""
    request = wire.request
    if error.is_bad_request:
        for name, pattern in wire.optional.items():
            if name not in wire.refused and re.search(pattern, error.body_text):
                wire.refused.add(name)
                if name in body or wire.body() != body:
                    return request
        if any(turn.images for turn in request.turns) and re.search(_NO_IMAGES, error.body_text):
            note = "\n[An image was attached, but this model could not take it.]"
            turns = [dataclasses.replace(t, text=t.text + note, images=[]) if t.images else t for t in request.turns]
            return dataclasses.replace(request, turns=turns)
    raise error


def _read_stream(
    wire: Wire, response: BaseHTTPResponse, deadline: float, on_text: OnText, think_filter: thinking.StreamFilter
) -> None:
    emitted, size, call_filter = 0, 0, text_calls.StreamFilter(wire.request.tools)
    for events in _event_batches(response, deadline):
        try:
            ended = wire.read(events)
            new_text, emitted = "".join(wire.text[emitted:]), len(wire.text)
        except SHAPE_ERRORS:
            raise MalformedResponseError from None
        if (size := size + len(new_text)) > MAX_REPLY_CHARACTERS:
            raise transport.ResponseTooLargeError
        if new_text := call_filter.feed(think_filter.feed(new_text)):
            on_text(storable(new_text))
        if ended:
            break
    transport.drain(response)


def _event_batches(response: BaseHTTPResponse, deadline: float) -> Iterator[list[Any]]:
    """Yield the events in each chunk of the body, as it arrives."""
    chunks, parser = transport.read_chunks(response, deadline), stream.EventParser()
    first = next((chunk for chunk in chunks if chunk.strip()), b"")
    if first.lstrip().startswith(b"<"):
        raise MalformedResponseError
    if first.lstrip().startswith((b"{", b"[")):  # an error, or a server that does not stream
        try:
            document = stream.parse_json(first + b"".join(chunks))
        except (ValueError, RecursionError):
            raise IncompleteStreamError from None
        yield document if isinstance(document, list) else [document]
        return
    for chunk in itertools.chain([first or b"\n"], chunks, [b"\n"]):
        yield parser.feed(chunk)
        if parser.done:
            break
    if parser.partial_data:
        raise IncompleteStreamError


def _finalize_reply(wire: Wire, quirks: _Quirks) -> Reply:
    try:
        reply = wire.reply()
        if quirks.omits_think_tag and reply.truncated and thinking.CLOSE not in reply.text:
            reply.text = thinking.OPEN + reply.text  # the output limit was reached during the reasoning
        elif reply.text:
            quirks.omits_think_tag = not reply.reasoning and thinking.lacks_opening_tag(reply.text)
        reasoning, reply.text = thinking.split(stream.sanitize(reply.text))
        reply.reasoning, reply.private = stream.sanitize(reply.reasoning + reasoning), stream.sanitize(reply.private)
        if not reply.calls and (written := text_calls.parse(reply.text, wire.request.tools)):
            reply.text, reply.calls = "", written
        _normalize_calls(reply, wire.request)
    except SHAPE_ERRORS:
        raise MalformedResponseError from None
    reply_chars = len(reply.text) + len(reply.reasoning) + sum(len(call.arguments) for call in reply.calls)
    if reply_chars > MAX_REPLY_CHARACTERS:
        raise transport.ResponseTooLargeError
    if not reply.usage.input:  # limits must hold for a service that reports nothing, so estimate
        estimated = estimate_usage(wire.request, reply_chars)
        reply.usage = Usage(estimated.input, reply.usage.output or estimated.output)
    reply.usage.cached = min(reply.usage.cached, reply.usage.input)
    reply.usage.written = min(reply.usage.written, reply.usage.input - reply.usage.cached)
    return reply


def estimate_usage(request: Request, reply_chars: int) -> Usage:
    """Estimate the token usage of a call from its length in characters."""
    prompt_chars = sum(len(turn.text) + sum(len(call.arguments) for call in turn.calls) for turn in request.turns)
    return Usage((len(request.system) + prompt_chars) // 3 + 1, reply_chars // 3 + 1)


def _normalize_calls(reply: Reply, request: Request) -> None:
    """Give each tool call a unique id, and a name and arguments that providers accept in a later request."""
    used_ids = {"", *(turn.call_id for turn in request.turns)}
    for call in reply.calls:
        call.id, call.name = stream.sanitize(str(call.id)), re.sub("[^A-Za-z0-9_-]", "_", str(call.name)[:64] or "_")
        if call.id in used_ids:
            call.id = f"call_{secrets.token_hex(12)}"
        used_ids.add(call.id)
        call.arguments = stream.sanitize(call.arguments).strip() or "{}"
        with contextlib.suppress(ValueError, RecursionError, orjson.JSONEncodeError):
            value = stream.parse_arguments(call.arguments)
            call.arguments = stream.dump_json({} if value is None else value).decode()
