"""Pooled connections to providers. Unlike a tool's request, these may go wherever an administrator points them."""

import contextlib
import functools
import http.client
import time
import urllib.parse
import urllib.request
from collections.abc import Iterator
from typing import Any

import urllib3
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.exceptions import HTTPError

from jobs.net.client import tls

IDLE_CONNECTIONS = 1000  # for each host; more calls than this still run at once
MAX_BYTES = 128 * 2**20  # a streamed token takes some 300 bytes
_PIECE = 2**16
LINGER_SECONDS = 1


class OutOfTime(Exception):
    pass


class TooBig(Exception):
    pass


class BulkResponse(http.client.HTTPResponse):
    """Its `read1` gives all that has arrived. The standard one stops after each HTTP chunk, which is one word."""

    _framing = b""  # the start of a size line
    _wanted = 0  # of the current chunk, with the line end that follows it

    def read1(self, n: int = -1) -> bytes:
        if not self.chunked:
            return super().read1(n)
        content = b""
        while not content and not self.isclosed():
            if not (arrived := self.fp.read1(n)):
                raise http.client.IncompleteRead(b"")
            content = self._unchunk(self._framing + arrived)
        return content

    def _unchunk(self, data: bytes) -> bytes:
        end, wanted = len(data), self._wanted
        parts, at = [data[: max(wanted - 2, 0)]], wanted
        while at < end and (line_end := data.find(b"\n", at)) >= 0:
            try:
                size = int(data[at:line_end].partition(b";")[0], 16)
            except ValueError:
                size = -1
            if size < 0:
                raise http.client.HTTPException("bad chunk size")
            if size == 0:
                if data.find(b"\n\r\n", line_end) >= 0:
                    self.close()
                break
            at = line_end + size + 3
            parts.append(data[line_end + 1 : at - 2])
        self._framing, self._wanted = data[at:], max(at - end, 0)
        if len(self._framing) > _PIECE:
            raise http.client.LineTooLong("chunk size")
        return b"".join(parts)


class _Connection(HTTPConnection):
    """Sends a request's head and body in one write, which wakes the other side once."""

    response_class = BulkResponse
    _gathered: list[bytes] | None = None

    def request(self, *arguments: Any, **options: Any) -> None:
        parts: list[bytes] = []
        self._gathered = parts
        try:
            super().request(*arguments, **options)
        finally:
            self._gathered = None
        self.send(b"".join(parts))

    def send(self, data: Any) -> None:
        if self._gathered is None:
            super().send(data)
        else:
            self._gathered.append(data)


class _TlsConnection(_Connection, HTTPSConnection):
    pass


@functools.lru_cache(maxsize=128)
def _route(url: str) -> tuple[urllib3.HTTPConnectionPool, str]:
    parts = urllib3.util.parse_url(url)
    return _pool(f"{parts.scheme}://{parts.netloc}"), parts.request_uri


@functools.lru_cache(maxsize=64)
def _pool(origin: str) -> urllib3.HTTPConnectionPool:
    parts = urllib3.util.parse_url(origin)
    secure = parts.scheme == "https"
    options: dict[str, Any] = {"maxsize": IDLE_CONNECTIONS, "ssl_context": tls() if secure else None}
    proxy = urllib.request.getproxies().get("https")
    if secure and proxy and not urllib.request.proxy_bypass(parts.netloc or ""):
        proxy = proxy if "://" in proxy else f"http://{proxy}"
        login = urllib3.util.parse_url(proxy).auth
        headers = urllib3.make_headers(proxy_basic_auth=login and urllib.parse.unquote(login))
        pool = urllib3.ProxyManager(proxy, proxy_headers=headers, **options).connection_from_url(origin)
    else:
        pool = urllib3.PoolManager(**options).connection_from_url(origin)
    pool.ConnectionCls = _TlsConnection if secure else _Connection
    return pool


@contextlib.contextmanager
def send(url: str, headers: dict[str, str], body: bytes | None, silence: float) -> Iterator[urllib3.BaseHTTPResponse]:
    """POST a body, or GET without one. Leaving early, also by being killed, closes the connection."""
    pool, target = _route(url)
    response = pool.urlopen(
        "GET" if body is None else "POST",
        target,
        body,
        {"Content-Type": "application/json", "User-Agent": "Crewhall", **headers},
        retries=False,
        redirect=False,
        assert_same_host=False,
        timeout=urllib3.Timeout(connect=min(silence, 10), read=silence),
        preload_content=False,
        decode_content=False,
    )
    try:
        yield response
    finally:
        response.close()  # a body that was read to its end has already given its connection back
        response.release_conn()


def pieces(response: urllib3.BaseHTTPResponse, deadline: float, limit: int = MAX_BYTES) -> Iterator[bytes]:
    """The body as it arrives. Keep-alives defeat a timeout on silence, hence the deadline."""
    while piece := response.read1(_PIECE):
        if (limit := limit - len(piece)) < 0:
            raise TooBig
        if time.monotonic() > deadline:
            raise OutOfTime
        yield piece


def linger(response: urllib3.BaseHTTPResponse) -> None:
    """Wait briefly for the end of a body whose content is complete, so that its connection can be used again."""
    if socket := getattr(response.connection, "sock", None):
        socket.settimeout(LINGER_SECONDS)
        with contextlib.suppress(HTTPError):
            response.read1(_PIECE)
