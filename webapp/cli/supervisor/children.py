"""The processes that `serve` keeps alive. Each kind has its own liveness check."""

import contextlib
import logging
import os
import socket
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import psutil

from webapp.cli.supervisor import redis_server
from webapp.cli.supervisor.guard import ProcessGuard
from webapp.infra.errors import Unavailable
from webapp.infra.process import heartbeat

PYTHON = [sys.executable, "-P"]  # -P: a folder named `jobs` in the current directory must not be imported
WORKER = [*PYTHON, "-m", "jobs"]
FROZEN_SECONDS = 10
RESTART_PAUSE_SECONDS = 1

log = logging.getLogger(__name__)


class Child:
    name: str
    process: subprocess.Popen[bytes]

    def __init__(self, guard: ProcessGuard, environment: dict[str, str]) -> None:
        self.guard, self.environment = guard, environment
        self._pipe_read, self._pipe_write = os.pipe()
        os.set_blocking(self._pipe_read, False)
        os.set_blocking(self._pipe_write, False)

    def start(self) -> None:
        self.read_pipe()
        self.started_at, self.unresponsive_seconds, self.has_sent_heartbeat = time.monotonic(), 0.0, False
        self.process = self.launch()

    def launch(self) -> subprocess.Popen[bytes]:
        raise NotImplementedError

    def spawn(self, command: list[str], *inherited_fds: int, **options: Any) -> subprocess.Popen[bytes]:
        environment = self.environment | {heartbeat.VARIABLE: str(self._pipe_write)}
        return self.guard.spawn(command, env=environment, pass_fds=[self._pipe_write, *inherited_fds], **options)

    def read_pipe(self) -> str:
        with contextlib.suppress(BlockingIOError):
            return os.read(self._pipe_read, 65_536).decode()
        return ""

    def is_responsive(self) -> bool:
        return psutil.Process(self.process.pid).status() != psutil.STATUS_STOPPED

    def restart_if_needed(self, elapsed_seconds: float) -> None:
        """Time is counted in supervisor ticks, not by the clock, so a suspended machine causes no restarts."""
        if self.process.poll() is None:
            self.unresponsive_seconds = 0 if self.is_responsive() else self.unresponsive_seconds + elapsed_seconds
            if self.unresponsive_seconds < FROZEN_SECONDS:
                return
            log.warning("The %s (pid %s) has frozen. Replacing it.", self.name, self.process.pid)
        elif time.monotonic() - self.started_at < RESTART_PAUSE_SECONDS:
            return
        else:
            log.warning("The %s (pid %s) ended with status %s. Restarting it.", self.name, *self._pid_and_status())
        self.kill()
        self.start()

    def kill(self) -> None:
        self.guard.kill(self.process)

    def _pid_and_status(self) -> tuple[int, int]:
        return self.process.pid, self.process.returncode


class Worker(Child):
    name = "worker"

    def launch(self) -> subprocess.Popen[bytes]:
        return self.spawn(WORKER)

    def is_responsive(self) -> bool:
        """Before its first heartbeat a worker may be migrating the database, so no time limit applies."""
        if self.read_pipe():
            self.has_sent_heartbeat = True
            return True
        return not self.has_sent_heartbeat and super().is_responsive()


class Web(Child):
    """Gunicorn, which replaces its own frozen processes. The port stays open while it restarts."""

    name = "web server"

    def __init__(self, guard: ProcessGuard, environment: dict[str, str], listener: socket.socket) -> None:
        super().__init__(guard, environment)
        self.listener = listener

    def launch(self) -> subprocess.Popen[bytes]:
        root = Path(__file__).resolve().parents[3]
        options = [
            "--chdir",
            str(root),
            "--config",
            f"python:{__package__}.web",
            f"--bind=fd://{self.listener.fileno()}",
        ]
        return self.spawn([*PYTHON, "-m", "gunicorn", *options, "wsgi:app"], self.listener.fileno())


class Redis(Child):
    name = "Redis server"

    def __init__(self, guard: ProcessGuard, environment: dict[str, str], path: Path) -> None:
        super().__init__(guard, environment)
        self.path, self.command, self.log = path, redis_server.command(path), path.with_suffix(".log")

    def launch(self) -> subprocess.Popen[bytes]:
        with self.log.open("w") as output:
            return self.spawn(self.command, stdout=output, stderr=output)

    def is_responsive(self) -> bool:
        return redis_server.is_responsive(self.path, seconds=0.2)

    def wait_until_ready(self) -> None:
        while not self.is_responsive():
            if self.process.poll() is not None:
                last_line = self.log.read_text(errors="replace").strip().rpartition("\n")[2]
                raise Unavailable(f"{self.command[0]} did not start: {last_line}")
            time.sleep(0.005)
