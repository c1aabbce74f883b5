"""Parses server-sent events into JSON values."""

import contextlib
import json
from typing import Any

import orjson

from jobs.providers.transport import ResponseTooLargeError
from webapp.infra.db.columns import storable
from webapp.infra.text import texts

MAX_EVENT_BYTES = 16 * 2**20
_MAX_EVENT_LINES = 200


class IncompleteStreamError(Exception):
    """The stream ended, or was damaged, before the reply was complete."""


def parse_json(data: bytes | str) -> Any:
    """Parse JSON, tolerating the invalid UTF-8, lone surrogates and raw control characters that models produce."""
    with contextlib.suppress(orjson.JSONDecodeError):
        return orjson.loads(data)
    return json.loads(data if isinstance(data, str) else data.decode(errors="replace"), strict=False)


def parse_arguments(text: str) -> Any:
    """As `parse_json`, but a long number, such as an order's, keeps every digit."""
    return sanitize(json.loads(text, strict=False, parse_constant=lambda _name: None))


def dump_json(value: Any) -> bytes:
    try:
        return orjson.dumps(value)
    except orjson.JSONEncodeError:
        return orjson.dumps(sanitize(value))


def sanitize(value: Any) -> Any:
    """Make text or JSON data safe for the database and orjson. Split surrogate pairs are joined."""
    if isinstance(value, str):
        return storable(value if value.isascii() else texts.join_surrogates(value))
    if isinstance(value, list):
        return [sanitize(item) for item in value]
    if isinstance(value, dict):
        return {sanitize(key): sanitize(item) for key, item in value.items()}
    # orjson cannot write a number of more than 64 bits, except as a fragment.
    return orjson.Fragment(str(value)) if isinstance(value, int) and value.bit_length() > 63 else value


class EventParser:
    """An incremental parser. It skips `event:` lines, since every format repeats an event's name in its data."""

    def __init__(self) -> None:
        self.done = False
        self.partial_data = b""  # data that is not yet valid JSON: the next `data:` line may continue it
        self._partial_line = b""

    def feed(self, chunk: bytes) -> list[Any]:
        lines = (self._partial_line + chunk).splitlines()
        self._partial_line = b"" if chunk.endswith((b"\n", b"\r")) else lines.pop()
        if len(self._partial_line) + len(self.partial_data) > MAX_EVENT_BYTES:
            raise ResponseTooLargeError
        events = []
        for line in lines:
            if line and line.startswith((b"data:", b"\xef\xbb\xbfdata:")):
                data = line.partition(b":")[2]
                try:
                    events.append(parse_json(self.partial_data + data))
                    self.partial_data = b""
                except ValueError:
                    if data.strip() == b"[DONE]":
                        self.done = True
                        break
                    self._buffer_partial(data)
        return events

    def _buffer_partial(self, data: bytes) -> None:
        if self.partial_data or data.lstrip().startswith(b"{"):  # other data, such as "ping", is only a keep-alive
            self.partial_data += data + b"\n"
        if self.partial_data.count(b"\n") > _MAX_EVENT_LINES:
            raise IncompleteStreamError
