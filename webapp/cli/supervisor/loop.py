"""Starts the children, restarts whichever dies or freezes, and stops them in order."""

import contextlib
import signal
import socket
import time

import click

from webapp.cli.supervisor.children import Child, Redis, Web, Worker
from webapp.cli.supervisor.guard import ProcessGuard
from webapp.infra.process.config import Settings

TICK_SECONDS = 0.5
FAST_TICK_SECONDS = 0.02
STOP_SECONDS = 60


class Supervisor:
    def __init__(self, settings: Settings, environment: dict[str, str], listener: socket.socket) -> None:
        self.guard, self.interruptions = ProcessGuard(), 0
        self.redis = None if settings.redis_url else Redis(self.guard, environment, settings.redis_socket)
        self.web = Web(self.guard, environment, listener)
        self.workers = [Worker(self.guard, environment) for _number in range(settings.workers)]
        self.started: list[Child] = []

    def run(self) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._on_signal)
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # `nohup` asks to outlive the terminal
            signal.signal(signal.SIGHUP, self._on_signal)
        try:
            self._start()
            self._print_banner()
            while not self.interruptions:
                self._tick(TICK_SECONDS)
            self._stop_gracefully()
        finally:
            for child in self.started:
                child.kill()
            self.guard.close()

    def _on_signal(self, _signal: int, _frame: object) -> None:
        self.interruptions += 1

    def _start(self) -> None:
        for child in filter(None, (self.redis, *self.workers, self.web)):
            child.start()
            self.started.append(child)
            if isinstance(child, Redis):
                child.wait_until_ready()

    def _print_banner(self) -> None:
        """The web server sends the start-up banner, once a worker is ready."""
        while not self.interruptions:
            if banner := self.web.read_pipe():
                click.echo(banner.partition("\0")[0])
                return
            if any((child.process.poll() or 0) > 0 for child in self.started):
                raise click.exceptions.Exit(1)  # the child has said why it cannot start
            self._tick(FAST_TICK_SECONDS)

    def _tick(self, seconds: float) -> None:
        self.guard.restart_if_dead()
        for child in self.started:
            child.restart_if_needed(seconds)
        time.sleep(seconds)

    def _stop_gracefully(self) -> None:
        with contextlib.suppress(OSError):  # the terminal may be gone
            click.echo("Stopping once the steps under way have finished. Press Ctrl-C again to stop now.", err=True)
        self.web.listener.close()
        stopping = [child.process for child in (self.web, *self.workers)]
        for process in stopping:
            process.terminate()
        deadline = time.monotonic() + STOP_SECONDS
        while self.interruptions < 2 and time.monotonic() < deadline and any(p.poll() is None for p in stopping):
            time.sleep(FAST_TICK_SECONDS)
