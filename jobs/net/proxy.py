"""The egress proxy of one command. It lives as long as the command, and applies the same rules as the tools."""

import base64
import contextlib
import hmac
import http.client
import io
import secrets
from typing import Self

import gevent
import gevent.pool
from gevent import socket

from jobs.net import client
from jobs.net.guard import Rules
from webapp.infra.errors import Invalid, Problem

MAX_CONNECTIONS = 64
MAX_REFUSALS = 10
_HEAD_LIMIT = 65_536
_HOP_HEADERS = ("Host", "Connection", "Proxy-Connection", "Proxy-Authorization", "Keep-Alive")


class Proxy:
    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.refusals: dict[str, Problem] = {}
        # Under sandlock the port is on the machine's own loopback, where other programs could find it.
        self._credentials = f"agent:{secrets.token_hex(16)}"
        self._greenlets = gevent.pool.Pool(MAX_CONNECTIONS + 1)
        self._listeners: list[socket.socket] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_details: object) -> None:
        self._greenlets.kill()
        for listener in self._listeners:
            listener.close()

    def environment(self, port: int) -> dict[str, str]:
        url = f"http://{self._credentials}@127.0.0.1:{port}"
        variables = dict.fromkeys(("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"), url)
        if not any(pattern.partition(":")[0] == "localhost" for pattern in self.rules.patterns):
            variables |= dict.fromkeys(("no_proxy", "NO_PROXY"), "localhost")  # for servers that the command starts
        return variables | {"NODE_USE_ENV_PROXY": "1", "GIT_HTTP_PROXY_AUTHMETHOD": "basic"}

    def serve(self, listener: socket.socket) -> None:
        self._listeners.append(listener)
        self._greenlets.spawn(self._accept, listener)

    def _accept(self, listener: socket.socket) -> None:
        while True:
            self._greenlets.wait_available()
            self._greenlets.spawn(self._handle, listener.accept()[0])

    def _handle(self, downstream: socket.socket) -> None:
        with downstream, downstream.makefile("rb") as reader, contextlib.suppress(OSError):
            try:
                self._forward(downstream, reader)
            except Problem as problem:
                if len(self.refusals) < MAX_REFUSALS:
                    self.refusals[problem.message] = problem
                _respond(downstream, f"{problem.status} Refused by Crewhall", text=problem.message)

    def _forward(self, downstream: socket.socket, reader: io.BufferedReader) -> None:
        if not (line := reader.readline(_HEAD_LIMIT).decode("latin-1")):
            return
        try:
            method, target, _version = line.split()
            headers = http.client.parse_headers(reader)
        except (ValueError, http.client.HTTPException):
            raise Invalid("The proxy speaks only HTTP and HTTPS.") from None
        credentials = headers.get("Proxy-Authorization", "").rpartition(" ")[2].encode()
        if not hmac.compare_digest(credentials, base64.b64encode(self._credentials.encode())):
            _respond(downstream, "407 Proxy Authentication Required", 'Proxy-Authenticate: Basic realm="Crewhall"\r\n')
            return
        url = client.parse_url(f"https://{target}" if method == "CONNECT" else target)
        if method != "CONNECT" and url.scheme != "http":
            raise Invalid("An https address must be reached with CONNECT.")
        with self.rules.connect(str(url.host), client.port_of(url)) as upstream:
            upstream.settimeout(None)
            if method == "CONNECT":
                downstream.sendall(b"HTTP/1.1 200 Connected\r\n\r\n")
            else:
                for name in _HOP_HEADERS:
                    del headers[name]
                # Each connection carries only one request, so that the next one is checked too.
                fields = [("Host", url.netloc), ("Connection", "close"), *headers.items()]
                head = "".join(f"{name}: {value}\r\n" for name, value in fields)
                upstream.sendall(f"{method} {url.request_uri} HTTP/1.1\r\n{head}\r\n".encode("latin-1"))
            _relay(downstream, reader, upstream, close_after=method != "CONNECT")


def _relay(downstream: socket.socket, reader: io.BufferedReader, upstream: socket.socket, close_after: bool) -> None:
    upload = gevent.spawn(_pump, reader, upstream)
    try:
        with upstream.makefile("rb") as response:
            if close_after:  # a server may close without saying so, and the client would then try the connection again
                downstream.sendall(response.readline(_HEAD_LIMIT) + b"Connection: close\r\nProxy-Connection: close\r\n")
            _pump(response, downstream)
    finally:
        upload.kill()


def _pump(source: io.BufferedReader, target: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while chunk := source.read1(65_536):
            target.sendall(chunk)
            gevent.sleep(0)  # a fast download must not starve other greenlets
        target.shutdown(socket.SHUT_WR)


def _respond(downstream: socket.socket, status: str, header: str = "", text: str = "") -> None:
    body = f"{text}\n".encode()
    head = f"HTTP/1.1 {status}\r\n{header}Content-Length: {len(body)}\r\nConnection: close\r\n\r\n"
    downstream.sendall(head.encode() + body)
