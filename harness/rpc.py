"""A process that is connected to a running installation, and calls functions there for a test.

The test's own process cannot, since its connections belong to the `core` fixture.
"""

import pickle
import subprocess
import sys
import traceback

from webapp.cli.base import open_installation
from webapp.infra.process.config import ROOT


class RpcProcess:
    def __init__(self, environment):
        command = [sys.executable, "-c", f"import {__name__} as rpc; rpc.serve()"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen(command, env=environment, cwd=ROOT, **pipes)

    def call(self, function, *arguments, **keywords):
        pickle.dump((function, arguments, keywords), self.process.stdin)
        self.process.stdin.flush()
        result, failure = pickle.load(self.process.stdout)
        assert failure is None, failure
        return result

    def close(self):
        self.process.kill()
        self.process.communicate()


def serve():
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    open_installation()
    while sys.stdin.buffer.peek(1):
        function, arguments, keywords = pickle.load(sys.stdin.buffer)
        try:
            answer = pickle.dumps((function(*arguments, **keywords), None))
        except Exception:
            answer = pickle.dumps((None, traceback.format_exc()))
        answers.write(answer)
        answers.flush()
