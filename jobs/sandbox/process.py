"""Starts a command under the launcher, and collects its output."""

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
from jobs.sandbox.backends import Backend, Command, Launch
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
    exceeded_limit: str = ""  # the limit that ended it: time, memory, processes, output or disk
    refusals: list[Problem] = field(default_factory=list)  # requests that the proxy refused


@dataclass(frozen=True, slots=True)
class RunningCommand:
    process: subprocess.Popen[bytes]
    control: socket.socket
    launch: Launch

    def stop(self) -> None:
        with contextlib.suppress(OSError):
            self.control.shutdown(socket.SHUT_WR)


def scratch_folder() -> Path:
    return settings().data / "tmp"


@contextlib.contextmanager
def start(backend: Backend, command: Command, **streams: Any) -> Iterator[RunningCommand]:
    """`streams` are Popen's stdin, stdout and stderr. Leaving the block, in any way, ends every process."""
    scratch_folder().mkdir(exist_ok=True)
    with contextlib.ExitStack() as stack:
        scratch = tempfile.TemporaryDirectory(prefix="", dir=scratch_folder(), ignore_cleanup_errors=True)
        stack.callback(threads.run, scratch.cleanup)
        proxy = stack.enter_context(Proxy(command.rules)) if command.rules else None
        launch = Launch(command, Path(scratch.name), proxy, stack)
        limits = {"memory": settings().shell_memory_mb * MB, "processes": settings().shell_processes}
        spec = backend.launch_spec(launch) | limits | {"disk": quota.limit()}
        control, launcher_end = map(stack.enter_context, socket.socketpair())
        inherited = [launcher_end, *launch.inherited_sockets]
        for end in inherited:
            os.set_blocking(end.fileno(), True)  # gevent makes sockets non-blocking, which the child does not expect
        process = subprocess.Popen(
            [sys.executable, "-I", _LAUNCHER, str(launcher_end.fileno())],
            pass_fds=[end.fileno() for end in inherited],
            env={},
            cwd="/",
            start_new_session=True,  # it must outlive a kill of the worker's group, to clean up
            **{"stdin": subprocess.DEVNULL} | streams,
        )
        running = RunningCommand(stack.enter_context(process), control, launch)
        stack.callback(running.stop)
        for end in inherited:
            end.close()
        control.sendall(orjson.dumps(spec) + b"\n")
        yield running


def run(backend: Backend, command: Command, seconds: float) -> Outcome:
    folders = [command.folder, *([command.home] if command.home else [])]
    allowance = max(quota.limit(), quota.used(*folders) + MB)  # so a command can still clean up a full folder
    output, limits_hit = bytearray(), []
    with start(backend, command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, bufsize=0) as running:

        def stop(limit: str) -> None:
            limits_hit.append(limit)
            running.stop()

        def watch_disk() -> None:
            gevent.sleep(DISK_CHECK_SECONDS)
            while quota.used(*folders, running.launch.scratch) <= allowance:
                gevent.sleep(DISK_CHECK_SECONDS)
            stop("disk")

        watchers = [gevent.spawn_later(seconds, stop, "time"), gevent.spawn(watch_disk)]
        try:
            for chunk in _read_chunks(running.process.stdout):
                output += chunk
                if len(output) > MAX_OUTPUT:
                    stop("output")
                    break
            code = running.process.wait()
        finally:
            gevent.killall(watchers)
        with contextlib.suppress(OSError):
            limits_hit.append(running.control.recv(100).decode())
        refusals = list(running.launch.proxy.refusals.values()) if running.launch.proxy else []
    return Outcome(code, output.decode(errors="replace"), next(filter(None, limits_hit), ""), refusals)


def _read_chunks(stream: IO[bytes] | None) -> Iterator[bytes]:
    assert stream
    return iter(lambda: stream.read(65_536), b"")
