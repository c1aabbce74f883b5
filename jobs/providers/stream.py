"""Server-sent events, from bytes to JSON values."""

import json
from typing import Any

import orjson

from jobs.providers.transport import TooBig
from webapp.infra.db.columns import storable
from webapp.infra.text import texts

MAX_EVENT_BYTES = 16 * 2**20
_MAX_EVENT_LINES = 200


class Cut(Exception):
    """The stream ended, or was damaged, before the reply was complete."""


def load(data: bytes | str) -> Any:
    """JSON, also with the broken UTF-8, halves of surrogate pairs and raw control characters that models produce."""
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:
        return json.loads(data if isinstance(data, str) else data.decode(errors="replace"), strict=False)


def dump(value: Any) -> bytes:
    try:
        return orjson.dumps(value)
    except orjson.JSONEncodeError:
        return orjson.dumps(clean(value))


def clean(value: Any) -> Any:
    """Text or JSON data that a database and orjson can take. The halves of a character that was split are joined."""
    if isinstance(value, str):
        return storable(value if value.isascii() else texts.join_surrogates(value))
    if isinstance(value, list):
        return [clean(item) for item in value]
    if isinstance(value, dict):
        return {clean(key): clean(item) for key, item in value.items()}
    return float(value) if isinstance(value, int) and value.bit_length() > 63 else value


class Events:
    """Give it a body in pieces of any size. Every format repeats an event's name in its data, so names are skipped."""

    def __init__(self) -> None:
        self.done = False
        self.unfinished = b""  # data that is not yet whole JSON: the next `data:` line may continue it
        self._rest = b""

    def feed(self, piece: bytes) -> list[Any]:
        lines = (self._rest + piece).splitlines()
        self._rest = b"" if piece.endswith((b"\n", b"\r")) else lines.pop()
        if len(self._rest) + len(self.unfinished) > MAX_EVENT_BYTES:
            raise TooBig
        found = []
        for line in lines:
            if line and line.startswith((b"data:", b"\xef\xbb\xbfdata:")):
                data = line.partition(b":")[2]
                try:
                    found.append(load(self.unfinished + data))
                    self.unfinished = b""
                except ValueError:
                    if data.strip() == b"[DONE]":
                        self.done = True
                        break
                    self._hold(data)
        return found

    def _hold(self, data: bytes) -> None:
        if self.unfinished or data.lstrip().startswith(b"{"):  # other words, such as "ping", keep a connection alive
            self.unfinished += data + b"\n"
        if self.unfinished.count(b"\n") > _MAX_EVENT_LINES:
            raise Cut
