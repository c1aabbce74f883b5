"""Starts the children, restarts whichever dies or freezes, and stops them in order."""

import contextlib
import signal
import socket
import time

import click

from webapp.cli.supervisor.children import Child, Redis, Web, Worker
from webapp.cli.supervisor.guard import Guard
from webapp.infra.process.config import Settings

ROUND_SECONDS = 0.5
GLANCE_SECONDS = 0.02
STOP_SECONDS = 60


class Family:
    def __init__(self, settings: Settings, environment: dict[str, str], port: socket.socket) -> None:
        self.guard, self.interruptions = Guard(), 0
        self.redis = None if settings.redis_url else Redis(self.guard, environment, settings.redis_socket)
        self.web = Web(self.guard, environment, port)
        self.workers = [Worker(self.guard, environment) for _number in range(settings.workers)]
        self.started: list[Child] = []

    def run(self) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._interrupt)
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # `nohup` asks to outlive the terminal
            signal.signal(signal.SIGHUP, self._interrupt)
        try:
            self._start()
            self._greet()
            while not self.interruptions:
                self._look_after(ROUND_SECONDS)
            self._let_steps_finish()
        finally:
            for child in self.started:
                child.kill()
            self.guard.close()

    def _interrupt(self, _signal: int, _frame: object) -> None:
        self.interruptions += 1

    def _start(self) -> None:
        for child in filter(None, (self.redis, *self.workers, self.web)):
            child.start()
            self.started.append(child)
            if isinstance(child, Redis):
                child.wait_until_it_answers()

    def _greet(self) -> None:
        """The web server sends the greeting, once a worker is ready."""
        while not self.interruptions:
            if greeting := self.web.said():
                click.echo(greeting.partition("\0")[0])
                return
            if any((child.process.poll() or 0) > 0 for child in self.started):
                raise click.exceptions.Exit(1)  # the child has said why it cannot start
            self._look_after(GLANCE_SECONDS)

    def _look_after(self, seconds: float) -> None:
        self.guard.keep_watch()
        for child in self.started:
            child.look_after(seconds)
        time.sleep(seconds)

    def _let_steps_finish(self) -> None:
        with contextlib.suppress(OSError):  # the terminal may be gone
            click.echo("Stopping once the steps under way have finished. Press Ctrl-C again to stop now.", err=True)
        self.web.port.close()
        stopping = [child.process for child in (self.web, *self.workers)]
        for process in stopping:
            process.terminate()
        deadline = time.monotonic() + STOP_SECONDS
        while self.interruptions < 2 and time.monotonic() < deadline and any(p.poll() is None for p in stopping):
            time.sleep(GLANCE_SECONDS)
