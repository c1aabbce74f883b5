"""What every request meets first: the proxy's headers, and the limits on bodies, rates and streams."""

import time
from collections import Counter
from collections.abc import Iterator
from typing import Any

import gevent
from flask import Flask, Response, current_app, request
from werkzeug.middleware.proxy_fix import ProxyFix

from webapp.infra.errors import TooMany
from webapp.infra.process import traffic
from webapp.infra.process.config import Settings, settings
from webapp.infra.text.i18n import _

DEFAULT_REQUESTS_PER_MINUTE = 6000


def init_app(app: Flask) -> None:
    if proxies := settings().trusted_proxies:
        app.wsgi_app = ProxyFix(app.wsgi_app, x_for=proxies, x_proto=1, x_host=0)  # type: ignore[method-assign]
    app.config["MAX_CONTENT_LENGTH"] = app.config["MAX_FORM_MEMORY_SIZE"] = settings().max_body_mb * 2**20
    # Before any other hook, so that a refused request costs no query.
    app.before_request_funcs[None].insert(0, _RequestRate(settings()).count)
    app.after_request(_watch_response)


class _RequestRate:
    """Counted in this process's memory: asking Redis would cost more than many requests do."""

    def __init__(self, chosen: Settings) -> None:
        self.most = chosen.max_requests_per_minute or DEFAULT_REQUESTS_PER_MINUTE
        self.spare_loopback = chosen.max_requests_per_minute is None
        self.seen: Counter[str] = Counter()
        self.ends_at = 0.0

    def count(self) -> None:
        if (now := time.monotonic()) > self.ends_at:
            self.seen, self.ends_at = Counter(), now + 60
        address = request.remote_addr or ""
        self.seen[address] += 1
        if self.seen[address] > self.most and not (self.spare_loopback and address in ("127.0.0.1", "::1")):
            raise TooMany(_("Too many requests from this address. Wait a minute and try again."))


def _watch_response(response: Response) -> Response:
    if response.status_code == 200 and response.is_streamed and response.mimetype == "text/event-stream":
        if len(traffic.streams) < settings().max_streams:
            response.response = _HeldStream(response.response)
        else:
            response.close()
            full = TooMany(_("The server has too many live connections open. Try again in a moment."))
            response = current_app.make_response(current_app.handle_user_exception(full))
    traffic.responses[response.status_code] += 1
    return response


class _HeldStream:
    """Counts a stream while it is open, and ends it as its reader leaves, rather than at its next heartbeat."""

    __slots__ = ("frames", "hang_up")

    def __init__(self, frames: Any) -> None:
        self.frames, self.hang_up = frames, None
        traffic.streams.add(self)
        if request.method == "GET" and (connection := request.environ.get("gunicorn.socket")):
            # A reader sends nothing after its request, so the socket is readable only once it closes.
            self.hang_up = gevent.get_hub().loop.io(connection.fileno(), 1)
            self.hang_up.start(self._end, gevent.getcurrent())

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
        if self.hang_up:
            self.hang_up.close()
            self.hang_up = None
