"""The processes that `serve` keeps alive. Each kind shows in its own way that it has not frozen."""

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
from webapp.cli.supervisor.guard import Guard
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

    def __init__(self, guard: Guard, environment: dict[str, str]) -> None:
        self.guard, self.environment = guard, environment
        self._listener, self._speaker = os.pipe()
        os.set_blocking(self._listener, False)
        os.set_blocking(self._speaker, False)

    def start(self) -> None:
        self.said()
        self.started_at, self.silent_for, self.has_spoken = time.monotonic(), 0.0, False
        self.process = self.launch()

    def launch(self) -> subprocess.Popen[bytes]:
        raise NotImplementedError

    def spawn(self, command: list[str], *shared: int, **options: Any) -> subprocess.Popen[bytes]:
        environment = self.environment | {heartbeat.VARIABLE: str(self._speaker)}
        return self.guard.spawn(command, env=environment, pass_fds=[self._speaker, *shared], **options)

    def said(self) -> str:
        with contextlib.suppress(BlockingIOError):
            return os.read(self._listener, 65_536).decode()
        return ""

    def responds(self) -> bool:
        return psutil.Process(self.process.pid).status() != psutil.STATUS_STOPPED

    def look_after(self, seconds: float) -> None:
        """Silence is counted in the supervisor's own rounds, so a machine that slept finds nobody frozen."""
        if self.process.poll() is None:
            self.silent_for = 0 if self.responds() else self.silent_for + seconds
            if self.silent_for < FROZEN_SECONDS:
                return
            log.warning("The %s (pid %s) has frozen. Replacing it.", self.name, self.process.pid)
        elif time.monotonic() - self.started_at < RESTART_PAUSE_SECONDS:
            return
        else:
            log.warning("The %s (pid %s) ended with status %s. Restarting it.", self.name, *self._ending())
        self.kill()
        self.start()

    def kill(self) -> None:
        self.guard.kill(self.process)

    def _ending(self) -> tuple[int, int]:
        return self.process.pid, self.process.returncode


class Worker(Child):
    name = "worker"

    def launch(self) -> subprocess.Popen[bytes]:
        return self.spawn(WORKER)

    def responds(self) -> bool:
        """Before its first pulse a worker may be migrating, which takes as long as it takes."""
        if self.said():
            self.has_spoken = True
            return True
        return not self.has_spoken and super().responds()


class Web(Child):
    """Gunicorn, which replaces its own frozen processes. The port stays open while it restarts."""

    name = "web server"

    def __init__(self, guard: Guard, environment: dict[str, str], port: socket.socket) -> None:
        super().__init__(guard, environment)
        self.port = port

    def launch(self) -> subprocess.Popen[bytes]:
        home = Path(__file__).resolve().parents[3]
        options = ["--chdir", str(home), "--config", f"python:{__package__}.web", f"--bind=fd://{self.port.fileno()}"]
        return self.spawn([*PYTHON, "-m", "gunicorn", *options, "wsgi:app"], self.port.fileno())


class Redis(Child):
    name = "Redis server"

    def __init__(self, guard: Guard, environment: dict[str, str], path: Path) -> None:
        super().__init__(guard, environment)
        self.path, self.command, self.log = path, redis_server.command(path), path.with_suffix(".log")

    def launch(self) -> subprocess.Popen[bytes]:
        with self.log.open("w") as output:
            return self.spawn(self.command, stdout=output, stderr=output)

    def responds(self) -> bool:
        return redis_server.answers(self.path, seconds=0.2)

    def wait_until_it_answers(self) -> None:
        while not self.responds():
            if self.process.poll() is not None:
                last_words = self.log.read_text(errors="replace").strip().rpartition("\n")[2]
                raise Unavailable(f"{self.command[0]} did not start: {last_words}")
            time.sleep(0.005)
