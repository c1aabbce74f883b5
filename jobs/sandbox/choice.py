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
from jobs.sandbox.kinds import KINDS, Command, Kind
from webapp.infra.db import options
from webapp.infra.errors import Problem, Unavailable
from webapp.infra.process.config import settings
from webapp.infra.text import texts

_TEST = 'echo works > inside && ! cat "$0" 2> /dev/null && cat inside'
_testing = Semaphore()


class State(NamedTuple):
    name: str | None
    problem: str  # why there is none


def state() -> State:
    with _testing:
        return _test_all(settings().sandbox)


def required() -> Kind:
    name, problem = state()
    if name is None:
        raise Unavailable(f"Commands are off, because this server has no working sandbox. {problem}")
    return KINDS[name]


@at_start
def publish() -> None:
    gevent.spawn(lambda: options.put("sandbox", state()._asdict()))


@functools.cache
def _test_all(wanted: str | None) -> State:
    if wanted == "off":
        return State(None, "CREWHALL_SANDBOX is off.")
    if sys.platform != "linux":
        return State(None, "Both sandboxes need Linux. Run Crewhall, or one of its workers, there.")
    problems = []
    for name in [wanted] if wanted else KINDS:
        if not (problem := _test(KINDS[name])):
            return State(name, "")
        problems.append(f"{name}: {problem}")
    return State(None, " ".join(problems) + " Install bubblewrap 0.8 or later, or use Linux 6.12 or later.")


def _test(kind: Kind) -> str:
    """A command must be able to use its folder, and unable to read a file beside it."""
    process.scratch_folder().mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=process.scratch_folder()) as above:
        folder, outside = Path(above, "folder"), Path(above, "outside")
        folder.mkdir()
        outside.write_text("unconfined")
        try:
            outcome = process.run(kind, Command(["bash", "-c", _TEST, str(outside)], folder), seconds=60)
        except (Problem, OSError) as error:
            return str(error)
    said = texts.one_line(outcome.output)
    return "" if (outcome.code, said) == (0, "works") else f"its test failed ({said[:300] or outcome.code})."
