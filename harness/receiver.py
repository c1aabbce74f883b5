"""A webhook server on 127.0.0.1 that records requests and sends preset responses."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


@contextlib.contextmanager
def serving(server):
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    with server:
        yield server
        server.shutdown()


class Receiver(ThreadingHTTPServer):
    """`answers` holds (status, body) or (status, body, headers). The last one repeats."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.answers = [], [(200, {"code": 0, "errcode": 0, "ok": True, "id": "1"})]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body, answers = self.rfile.read(int(self.headers["Content-Length"])), self.server.answers
        self.server.requests.append(
            SimpleNamespace(path=self.path, headers=self.headers, body=body, json=json.loads(body))
        )
        status, answer, *headers = answers.pop(0) if len(answers) > 1 else answers[0]
        self.send_response(status)
        for name, value in dict(*headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write((answer if isinstance(answer, str) else json.dumps(answer)).encode())

    def log_message(self, *_):
        pass
