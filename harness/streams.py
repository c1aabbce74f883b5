"""Reads server-sent events."""

import contextlib
import json
import time
from dataclasses import dataclass


@dataclass
class Event:
    name: str
    text: str
    id: str | None

    @property
    def data(self):
        return json.loads(self.text)


class Stream:
    def __init__(self, response):
        self.response, self.events = response, self._parse()

    def read_until(self, *names, seconds=45):
        """Every event up to and including the first that has one of these names."""
        seen, deadline = [], time.monotonic() + seconds
        for event in self.events:
            if event:
                seen.append(event)
                if event.name in names:
                    return seen
            assert time.monotonic() < deadline, f"no {names} among {[event.name for event in seen]}"
        raise AssertionError(f"the stream ended without {names}: {[event.name for event in seen]}")

    def _parse(self):
        fields, lines, rest = {}, [], b""
        for block in self.response.iter_bytes():
            *whole, rest = (rest + block).split(b"\n")
            for line in (raw.decode().rstrip("\r") for raw in whole):
                name, _, value = line.partition(":")
                if name == "data":
                    lines.append(value.removeprefix(" "))
                elif line:
                    fields[name] = value.removeprefix(" ")
                else:
                    if lines:
                        yield Event(fields.get("event", "message"), "\n".join(lines), fields.get("id"))
                    fields, lines = {}, []
            yield None  # lets the reader see its deadline on a stream that sends only comments


@contextlib.contextmanager
def open_stream(client, url, **options):
    with client.stream("GET", url, **options) as response:
        assert response.headers["content-type"].startswith("text/event-stream"), response.read()[:500]
        stream = Stream(response)
        # Left to the garbage collector, the parser can close inside the connection pool's lock, and deadlock.
        with contextlib.closing(stream.events):
            yield stream
