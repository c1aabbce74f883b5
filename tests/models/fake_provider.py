"""A provider on loopback that sends exactly the bytes that a test gives it."""

import contextlib
import json
import socketserver
import threading
from collections import deque
from dataclasses import dataclass

from harness.waiting import unique
from jobs.providers import client
from jobs.providers.base import Request, ToolSpec, Turn
from webapp.core.providers import Endpoint

KEY = "sk-test-0123456789abcdef"
TOOL = ToolSpec("look", "Looks something up.", {"type": "object", "properties": {"q": {"type": "string"}}})
STREAM_HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"


@dataclass
class RecordedRequest:
    path: str
    headers: dict
    body: dict | None


def framed(data):
    return b"%x\r\n%s\r\n" % (len(data), data)


def event(value):
    if isinstance(value, bytes):
        return value
    name = f"event: {value['type']}\n" if "type" in value else ""
    return f"{name}data: {json.dumps(value)}\n\n".encode()


def streamed(*events):
    return STREAM_HEAD + b"".join(framed(event(each)) for each in events) + framed(b"")


def http_response(status, body, **headers):
    content = body if isinstance(body, bytes) else json.dumps(body).encode()
    lines = "".join(f"{name.replace('_', '-')}: {value}\r\n" for name, value in headers.items())
    return f"HTTP/1.1 {status} X\r\n{lines}Content-Length: {len(content)}\r\n\r\n".encode() + content


def chunk(finish=None, **delta):
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    return {"id": "c", "object": "chat.completion.chunk", "created": 0, "model": "m", "choices": [choice]}


def chat(*chunks):
    """A whole chat-completions stream. Text stands for a chunk of the answer."""
    given = (chunk(content=each) if isinstance(each, str) else each for each in chunks)
    return streamed(*given, chunk("stop"), b"data: [DONE]\n\n")


class _Handler(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        self.server.connections += 1
        with contextlib.suppress(ConnectionError):
            while first := self.rfile.readline():
                lines = (line.decode().partition(":") for line in iter(self.rfile.readline, b"\r\n"))
                headers = {name.lower(): value.strip() for name, _, value in lines}
                body = self.rfile.read(int(headers.get("content-length", 0)))
                self.server.seen.append(RecordedRequest(first.split()[1].decode(), headers, json.loads(body or "null")))
                if callable(reply := self.server.replies.popleft()):
                    return reply(self.connection)
                self.wfile.write(reply)
        return None


class FakeProvider(socketserver.ThreadingTCPServer):
    """A reply is bytes, or a function that gets the socket, which is closed afterwards."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.replies, self.seen, self.shown, self.connections = deque(), [], [], 0
        self.url = f"http://127.0.0.1:{self.server_address[1]}/v1"
        self.kind, self.model = "openai", unique("model")  # the client remembers the quirks of each model
        threading.Thread(target=self.serve_forever, args=[0.005], daemon=True).start()

    @property
    def endpoint(self):
        return Endpoint("acme", self.kind, self.url, KEY)

    @property
    def sent(self):
        return self.seen[-1].body

    def ask(self, *replies, turns=None, seconds=30, **more):
        self.replies += replies
        self.shown = []
        fields = {"model": self.model, "system": "Be brief.", "turns": turns or [Turn("user", "Hi")], "tools": [TOOL]}
        return client.complete(self.endpoint, Request(**fields | more), self.shown.append, seconds)


def history_after(reply, *earlier):
    """The history once a reply's calls are answered. What is private goes through JSON, as it does when stored."""
    assistant_turn = Turn("assistant", reply.text, reply.calls, json.loads(json.dumps(reply.private)))
    return [
        *(earlier or [Turn("user", "Hi")]),
        assistant_turn,
        *(Turn("tool", "42", call_id=call.id) for call in reply.calls),
    ]
