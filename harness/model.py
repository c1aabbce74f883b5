"""The scripted model as a test sees it. `harness/scripted` describes the steps and the dialects."""

import contextlib
import json
import sys

from harness.api import http_client, responds_ok
from harness.servers import guard
from harness.waiting import free_port, unique, until
from webapp.infra.process.config import ROOT


def script(*steps, note=""):
    """A message that makes the scripted model play these steps. `note` lets a test find its requests again."""
    return f"{note or unique('note')} SCRIPT:{json.dumps(steps)}"


def call(tool, /, **args):
    return {"call": tool, "args": args}


class Model(contextlib.AbstractContextManager):
    def __enter__(self):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.process = guard.spawn([sys.executable, "-m", "harness.scripted", str(self.port)], cwd=ROOT)
        self._http = http_client(self.url)
        until(lambda: responds_ok(f"{self.url}/v1/models"))
        return self

    def __exit__(self, *_):
        self._http.close()
        guard.kill(self.process)

    def requests(self, match):
        """The chat requests that hold this text, each as {"body", "state"}."""
        return self._http.get("/requests", params={"match": match}).json()

    def sink_posts(self, match):
        """What was posted to /sink with this text in it, each as {"path", "headers", "body"}."""
        return self._http.get("/sink", params={"match": match}).json()
