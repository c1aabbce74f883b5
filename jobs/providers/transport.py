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

from jobs.net.client import tls_context

IDLE_CONNECTIONS = 1000  # for each host; more calls than this still run at once
MAX_BYTES = 128 * 2**20  # a streamed token takes some 300 bytes
_READ_SIZE = 2**16
DRAIN_SECONDS = 1


class DeadlineExceededError(Exception):
    pass


class ResponseTooLargeError(Exception):
    pass


class BulkResponse(http.client.HTTPResponse):
    """Its `read1` returns all that has arrived. The standard one stops after each HTTP chunk, often one token."""

    _partial_size_line = b""  # the start of a chunk-size line whose end has not arrived
    _chunk_remaining = 0  # unread bytes of the current chunk, including its closing CRLF

    def read1(self, n: int = -1) -> bytes:
        if not self.chunked:
            return super().read1(n)
        content = b""
        while not content and not self.isclosed():
            if not (received := self.fp.read1(n)):
                raise http.client.IncompleteRead(b"")
            content = self._unchunk(self._partial_size_line + received)
        return content

    def _unchunk(self, data: bytes) -> bytes:
        end, remaining = len(data), self._chunk_remaining
        parts, position = [data[: max(remaining - 2, 0)]], remaining
        while position < end and (line_end := data.find(b"\n", position)) >= 0:
            try:
                size = int(data[position:line_end].partition(b";")[0], 16)
            except ValueError:
                size = -1
            if size < 0:
                raise http.client.HTTPException("bad chunk size")
            if size == 0:
                if data.find(b"\n\r\n", line_end) >= 0:
                    self.close()
                break
            position = line_end + size + 3
            parts.append(data[line_end + 1 : position - 2])
        self._partial_size_line, self._chunk_remaining = data[position:], max(position - end, 0)
        if len(self._partial_size_line) > _READ_SIZE:
            raise http.client.LineTooLong("chunk size")
        return b"".join(parts)


class _Connection(HTTPConnection):
    """Sends a request's head and body in one write, so that the server is woken only once."""

    response_class = BulkResponse
    _write_buffer: list[bytes] | None = None

    def request(self, *arguments: Any, **options: Any) -> None:
        parts: list[bytes] = []
        self._write_buffer = parts
        try:
            super().request(*arguments, **options)
        finally:
            self._write_buffer = None
        self.send(b"".join(parts))

    def send(self, data: Any) -> None:
        if self._write_buffer is None:
            super().send(data)
        else:
            self._write_buffer.append(data)


class _TlsConnection(_Connection, HTTPSConnection):
    pass


@functools.lru_cache(maxsize=128)
def _pool_and_target(url: str) -> tuple[urllib3.HTTPConnectionPool, str]:
    parts = urllib3.util.parse_url(url)
    return _pool(f"{parts.scheme}://{parts.netloc}"), parts.request_uri


@functools.lru_cache(maxsize=64)
def _pool(origin: str) -> urllib3.HTTPConnectionPool:
    parts = urllib3.util.parse_url(origin)
    secure = parts.scheme == "https"
    options: dict[str, Any] = {"maxsize": IDLE_CONNECTIONS, "ssl_context": tls_context() if secure else None}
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
def send(
    url: str, headers: dict[str, str], body: bytes | None, read_timeout: float
) -> Iterator[urllib3.BaseHTTPResponse]:
    """POST a body, or GET without one. Leaving the block early, even by a kill, closes the connection."""
    pool, target = _pool_and_target(url)
    response = pool.urlopen(
        "GET" if body is None else "POST",
        target,
        body,
        {"Content-Type": "application/json", "User-Agent": "Crewhall", **headers},
        retries=False,
        redirect=False,
        assert_same_host=False,
        timeout=urllib3.Timeout(connect=min(read_timeout, 10), read=read_timeout),
        preload_content=False,
        decode_content=False,
    )
    try:
        yield response
    finally:
        response.close()  # a body that was read to its end has already given its connection back
        response.release_conn()


def read_chunks(response: urllib3.BaseHTTPResponse, deadline: float, limit: int = MAX_BYTES) -> Iterator[bytes]:
    """Yield the body as it arrives. The deadline is needed because keep-alives defeat a read timeout."""
    while chunk := response.read1(_READ_SIZE):
        if (limit := limit - len(chunk)) < 0:
            raise ResponseTooLargeError
        if time.monotonic() > deadline:
            raise DeadlineExceededError
        yield chunk


def drain(response: urllib3.BaseHTTPResponse) -> None:
    """Wait briefly for the end of a body whose content is complete, so that its connection can be used again."""
    if socket := getattr(response.connection, "sock", None):
        socket.settimeout(DRAIN_SECONDS)
        with contextlib.suppress(HTTPError):
            response.read1(_READ_SIZE)
