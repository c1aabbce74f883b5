"""Counts responses and open event streams, and refuses a stream beyond the limit."""

from collections.abc import Iterator
from typing import Any

import gevent
from flask import Response, current_app, request

from webapp.infra.errors import TooMany
from webapp.infra.process import traffic
from webapp.infra.process.config import settings
from webapp.infra.text.i18n import _


def track(response: Response) -> Response:
    if response.status_code == 200 and response.is_streamed and response.mimetype == "text/event-stream":
        if len(traffic.streams) < settings().max_streams:
            response.response = _TrackedStream(response.response)
        else:
            response.close()
            full = TooMany(_("The server has too many live connections open. Try again in a moment."))
            response = current_app.make_response(current_app.handle_user_exception(full))
    traffic.responses[response.status_code] += 1
    return response


class _TrackedStream:
    """Counts a stream while it is open, and ends it as its reader leaves, rather than at its next heartbeat."""

    __slots__ = ("close_watcher", "frames")

    def __init__(self, frames: Any) -> None:
        self.frames, self.close_watcher = frames, None
        traffic.streams.add(self)
        if request.method == "GET" and (connection := request.environ.get("gunicorn.socket")):
            # A reader sends nothing after its request, so the socket is readable only once it closes.
            self.close_watcher = gevent.get_hub().loop.io(connection.fileno(), 1)
            self.close_watcher.start(self._end, gevent.getcurrent())

    def __iter__(self) -> Iterator[bytes]:
        return iter(self.frames)

    def close(self) -> None:
        self._release()
        if hasattr(self.frames, "close"):
            self.frames.close()

    def _end(self, writer: Any) -> None:
        self._release()
        writer.throw(gevent.GreenletExit)

    def _release(self) -> None:
        traffic.streams.discard(self)
        if self.close_watcher:
            self.close_watcher.close()
            self.close_watcher = None
