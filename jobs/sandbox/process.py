"""A command while it runs under the launcher."""

import contextlib
import os
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import gevent
import orjson
from gevent import socket, subprocess

from jobs.net.proxy import Proxy
from jobs.sandbox.kinds import Command, Kind, Launch
from webapp.core.files import MB, quota
from webapp.infra.errors import Problem
from webapp.infra.process import threads
from webapp.infra.process.config import settings

MAX_OUTPUT = 4 * MB
DISK_CHECK_SECONDS = 1
_LAUNCHER = Path(__file__).with_name("launcher.py")


@dataclass(slots=True)
class Outcome:
    code: int
    output: str  # standard output and standard error together
    stopped: str = ""  # the limit that ended it: time, memory, processes, output or disk
    refusals: list[Problem] = field(default_factory=list)  # what the proxy did not pass on


@dataclass(frozen=True, slots=True)
class Running:
    process: subprocess.Popen[bytes]
    control: socket.socket
    launch: Launch

    def stop(self) -> None:
        with contextlib.suppress(OSError):
            self.control.shutdown(socket.SHUT_WR)


def scratch_folder() -> Path:
    return settings().data / "tmp"


@contextlib.contextmanager
def start(kind: Kind, command: Command, **streams: Any) -> Iterator[Running]:
    """`streams` are Popen's stdin, stdout and stderr. Leaving the block, in any way, ends every process."""
    scratch_folder().mkdir(exist_ok=True)
    with contextlib.ExitStack() as stack:
        scratch = tempfile.TemporaryDirectory(prefix="", dir=scratch_folder(), ignore_cleanup_errors=True)
        stack.callback(threads.run, scratch.cleanup)
        proxy = stack.enter_context(Proxy(command.rules)) if command.rules else None
        launch = Launch(command, Path(scratch.name), proxy, stack)
        limits = {"memory": settings().shell_memory_mb * MB, "processes": settings().shell_processes}
        order = kind.order(launch) | limits | {"disk": quota.limit()}
        control, theirs = map(stack.enter_context, socket.socketpair())
        passed = [theirs, *launch.passed]
        for end in passed:
            os.set_blocking(end.fileno(), True)  # gevent never lets a socket block, which other programs expect
        process = subprocess.Popen(
            [sys.executable, "-I", _LAUNCHER, str(theirs.fileno())],
            pass_fds=[end.fileno() for end in passed],
            env={},
            cwd="/",
            start_new_session=True,  # it must outlive a kill of the worker's group, to clean up
            **{"stdin": subprocess.DEVNULL} | streams,
        )
        running = Running(stack.enter_context(process), control, launch)
        stack.callback(running.stop)
        for end in passed:
            end.close()
        control.sendall(orjson.dumps(order) + b"\n")
        yield running


def run(kind: Kind, command: Command, seconds: float) -> Outcome:
    folders = [command.folder, *([command.home] if command.home else [])]
    allowance = max(quota.limit(), quota.used(*folders) + MB)  # a full folder can still be tidied
    output, stopped = bytearray(), []
    with start(kind, command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, bufsize=0) as running:

        def stop(limit: str) -> None:
            stopped.append(limit)
            running.stop()

        def watch_disk() -> None:
            gevent.sleep(DISK_CHECK_SECONDS)
            while quota.used(*folders, running.launch.scratch) <= allowance:
                gevent.sleep(DISK_CHECK_SECONDS)
            stop("disk")

        watchers = [gevent.spawn_later(seconds, stop, "time"), gevent.spawn(watch_disk)]
        try:
            for piece in _pieces(running.process.stdout):
                output += piece
                if len(output) > MAX_OUTPUT:
                    stop("output")
                    break
            code = running.process.wait()
        finally:
            gevent.killall(watchers)
        with contextlib.suppress(OSError):
            stopped.append(running.control.recv(100).decode())
        refusals = list(running.launch.proxy.refusals.values()) if running.launch.proxy else []
    return Outcome(code, output.decode(errors="replace"), next(filter(None, stopped), ""), refusals)


def _pieces(stream: IO[bytes] | None) -> Iterator[bytes]:
    assert stream
    return iter(lambda: stream.read(65_536), b"")
