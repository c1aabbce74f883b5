"""What an installation costs when little happens: start-up, idling, open streams, and a soak at a gentle rate.

Usage: python -m bench.footprint [--streams 5000] [--soak 600]

Memory is the PSS of every process of `crewhall serve`, Redis too. The status is 1 if a target is missed.
"""

import argparse
import contextlib
import itertools
import os
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from harness.api import Project
from harness.hall import CREWHALL, Hall
from harness.model import Model, call, script
from harness.waiting import until
from webapp.cli.serve import raise_open_file_limit
from webapp.infra.db.columns import new_id

MB = 1_000_000
IDLE_SECONDS = 30  # longer than the pause between a stream's heartbeats
SOAK_PAUSE = 0.5
PAGES = ("", "tasks", "inbox", "agents", "schedules", "usage")


class Measurement(NamedTuple):
    name: str
    value: float
    unit: str
    limit: float | None = None

    @property
    def missed(self) -> bool:
        return self.limit is not None and self.value > self.limit

    def __str__(self) -> str:
        target = "" if self.limit is None else f" (at most {self.limit:g})"
        return f"{self.name}: {self.value:.2f} {self.unit}{target}{' MISSED' * self.missed}"


def memory(hall: Hall) -> float:
    return sum(process.memory_full_info().pss for process in hall.processes()) / MB


def open_files(hall: Hall) -> int:
    return sum(process.num_fds() for process in hall.processes())


def idle_cpu_percent(hall: Hall) -> float:
    def used() -> float:
        return sum(sum(process.cpu_times()[:2]) for process in hall.processes())

    before = used()
    time.sleep(IDLE_SECONDS)
    return (used() - before) / IDLE_SECONDS * 100


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def start_up(hall: Hall) -> Iterator[Measurement]:
    helps = [seconds(lambda: subprocess.run([*CREWHALL, "--help"], capture_output=True, check=True)) for _ in range(9)]
    yield Measurement("crewhall --help, median of 9", statistics.median(helps), "s", 0.2)
    starts = []
    for _start in range(5):
        hall.stop()
        starts.append(seconds(hall.start))
    yield Measurement("A warm serve until it answers, median of 5", statistics.median(starts), "s", 2)


def idling(hall: Hall) -> Iterator[Measurement]:
    """Measure after some use, because a process loads its templates and libraries lazily."""
    visit = Visitor(hall)
    for _round in range(2 * len(PAGES)):
        visit()
    yield Measurement("Idle CPU", idle_cpu_percent(hall), "% of a core", 1)
    yield Measurement("Idle memory", memory(hall), "MB", 250)


def streams(hall: Hall, count: int, kind: str) -> Iterator[Measurement]:
    """Each stream of the API follows a workspace of its own. Those of browsers share one chat."""
    hall.stop()  # so that memory which earlier streams freed does not hide the cost
    visitor, project = Visitor(hall.start()), hall.main
    visitor()
    cookie = "; ".join(f"{name}={value}" for name, value in visitor.person.cookies.items())
    chat = re.search(r'/p/[\w-]+/chats/[\w.-]+/stream[^"]*', visitor.page(f"workspaces/{visitor.workspace}"))[0]

    def request() -> str:
        if kind == "browser":
            return f"GET {chat} HTTP/1.1\r\nCookie: {cookie}"
        path = f"/openapi/projects/{project.id}/channels/stream?channel=work-group&workspace_id={new_id()}"
        return f"GET {path} HTTP/1.1\r\nAuthorization: {project.bearer['Authorization']}"

    before, files_before = memory(hall), open_files(hall)
    with contextlib.ExitStack() as stack:
        for _stream in range(count):
            reader = stack.enter_context(socket.create_connection(("127.0.0.1", hall.port), timeout=60))
            reader.sendall(f"{request()}\r\nHost: 127.0.0.1:{hall.port}\r\n\r\n".encode())
            if not (head := reader.recv(65536)).startswith(b"HTTP/1.1 200"):
                sys.exit(f"A stream was refused: {head[:300]!r}")
        yield Measurement(f"CPU with {count} idle {kind} streams", idle_cpu_percent(hall), "% of a core")
        assert open_files(hall) >= files_before + count - 10, "streams have closed"
        yield Measurement(
            f"More memory with {count} idle {kind} streams", memory(hall) - before, "MB", 150 * count / 5000
        )
    until(lambda: open_files(hall) < files_before + 50)


class Visitor:
    """Each call opens a stream, runs a task with a tool round, reads the chat and one other page, and leaves."""

    def __init__(self, hall: Hall) -> None:
        self.person, self.workspace, self.pages = hall.sign_in(), new_id(), itertools.cycle(PAGES)
        self.project: Project = hall.main

    def page(self, path: str) -> str:
        return self.person.get(self.project.url(path)).raise_for_status().text

    def __call__(self) -> None:
        steps = (call("write_file", path="notes.md", content=new_id()), {"say": f"**Done**: {new_id()}"})
        with self.project.stream("work-group", self.workspace):
            self.project.ask("work-group", script(*steps), self.workspace)
        self.page(f"workspaces/{self.workspace}")
        self.page(next(self.pages))


def soak(hall: Hall, length: int) -> Iterator[Measurement]:
    """Compares the last fifth with the second. In the first, caches fill."""
    visit, readings, started = Visitor(hall), [], time.monotonic()
    while time.monotonic() - started < length:
        visit()
        time.sleep(SOAK_PAUSE)
        readings.append((memory(hall), open_files(hall)))
    size = len(readings) // 5
    fifths = [readings[size * number :][:size] for number in range(5)]
    megabytes, files = ([statistics.median(each[column] for each in fifth) for fifth in fifths] for column in (0, 1))
    yield Measurement(f"Soak of {length} s", len(readings), "rounds")
    yield Measurement(
        f"Growth in memory (fifths: {[round(mb, 1) for mb in megabytes]})", megabytes[4] - megabytes[1], "MB", 2
    )
    yield Measurement(f"Growth in open files (fifths: {files})", files[4] - files[1], "files", 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--streams", type=int, default=5000, help="0 leaves them out")
    parser.add_argument("--soak", type=int, default=600, help="seconds; 0 leaves it out")
    arguments, missed = parser.parse_args(), False
    raise_open_file_limit()
    with tempfile.TemporaryDirectory() as folder, Model() as model, Hall(Path(folder), model) as hall:
        parts = [start_up(hall.start().set_up()), idling(hall)]
        parts += [soak(hall, arguments.soak)] if arguments.soak else []
        parts += [streams(hall, arguments.streams, kind) for kind in ("API", "browser") if arguments.streams]
        for measurement in itertools.chain(*parts):
            missed |= measurement.missed
            print(measurement, flush=True)
    print(f"Load average of the last five minutes: {os.getloadavg()[1]:.1f}")
    sys.exit(missed)


if __name__ == "__main__":
    main()
