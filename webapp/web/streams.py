"""Server-sent events, for pages and APIs alike."""

from collections.abc import Iterable
from typing import Any

import orjson
from flask import Response, request

from webapp.core.chats import events
from webapp.infra.errors import Invalid
from webapp.infra.text.i18n import _

COMMENT = b":\n\n"


def frame(name: str, data: Any, event_id: int | None = None) -> bytes:
    """One named event that holds JSON."""
    return b"%sevent: %s\ndata: %s\n\n" % (
        b"id: %d\n" % event_id if event_id else b"",
        name.encode(),
        orjson.dumps(data),
    )


def html_lines(html: str) -> bytes:
    """The `data:` lines of an event that holds HTML."""
    return b"".join(b"data: %s\n" % line for line in html.encode(errors="replace").splitlines())


def respond(frames: Iterable[bytes]) -> Response:
    headers = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
    return Response(frames, headers=headers, content_type="text/event-stream; charset=utf-8", direct_passthrough=True)


def last_event_id() -> int | None:
    """Where a client that reconnects left off."""
    if not (sent := request.headers.get("Last-Event-ID", "").strip()):
        return None
    if not (sent.isascii() and sent.isdigit() and len(sent) <= 18):
        raise Invalid(_("Last-Event-ID: send the id of an event from this stream."))
    return int(sent)


def cursor(name: str) -> int:
    """An event's id from the query string, or 0."""
    return min(max(request.args.get(name, 0, type=int), 0), events.LATEST)
