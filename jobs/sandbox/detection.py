"""Finds the sandbox that works on this machine. With none, no command runs."""

import functools
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import gevent
from gevent.lock import Semaphore

from jobs.registry import at_start
from jobs.sandbox import process
from jobs.sandbox.backends import BACKENDS, Backend, Bubblewrap, Command
from webapp.infra.db import options
from webapp.infra.errors import Problem, Unavailable
from webapp.infra.process.config import settings
from webapp.infra.text import texts

_PROBE_SCRIPT = 'echo works > inside && ! cat "$0" 2> /dev/null && cat inside'
_ADVICE = "Install bubblewrap 0.8 or later and allow user namespaces. The manual's page on security has another way."
_detection_lock = Semaphore()


class State(NamedTuple):
    name: str | None
    problem: str  # why no sandbox works, if `name` is None


def state() -> State:
    with _detection_lock:
        return _detect(settings().sandbox)


def require_backend() -> Backend:
    name, problem = state()
    if name is None:
        raise Unavailable(f"Commands are off, because this server has no working sandbox. {problem}")
    return BACKENDS[name]


@at_start
def publish() -> None:
    gevent.spawn(lambda: options.put("sandbox", state()._asdict()))


@functools.cache
def _detect(configured: str | None) -> State:
    if configured == "off":
        return State(None, "CREWHALL_SANDBOX is off.")
    if sys.platform != "linux":
        return State(None, "Both sandboxes need Linux. Run Crewhall, or one of its workers, there.")
    # Landlock cannot stop a command from changing other files' permissions, so sandlock is used only on request.
    name = configured or Bubblewrap.name
    if problem := _probe(BACKENDS[name]):
        return State(None, f"{name}: {problem} {'' if configured else _ADVICE}".strip())
    return State(name, "")


def _probe(backend: Backend) -> str:
    """Check that a command can use its folder but cannot read a file beside it. Returns the problem, or ""."""
    process.scratch_folder().mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=process.scratch_folder()) as parent:
        folder, outside = Path(parent, "folder"), Path(parent, "outside")
        folder.mkdir()
        outside.write_text("unconfined")
        try:
            outcome = process.run(backend, Command(["bash", "-c", _PROBE_SCRIPT, str(outside)], folder), seconds=60)
        except (Problem, OSError) as error:
            return str(error)
    output = texts.one_line(outcome.output)
    return "" if (outcome.code, output) == (0, "works") else f"its test failed ({output[:300] or outcome.code})."
