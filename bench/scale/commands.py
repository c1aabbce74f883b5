"""Every command of `crewhall`, timed from its start to its end, or until it is ready."""

import shlex
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence

import click

from bench.scale.figures import Figure, interleave
from bench.scale.site import Site
from harness.hall import CREWHALL, Hall
from harness.servers import guard
from harness.waiting import unique, until
from webapp.cli import main
from webapp.core.admin import workers

ARGUMENTS = {
    "users add": "{n}@example.com",
    "users reset-password": "person0@example.com",
    "users disable": "person0@example.com",
    "users enable": "person0@example.com",
    "projects add": "{n} --owner admin@example.com",
    "keys add": "{project_id} --permissions employees:read",
    "export": "{n}.zip --project {project_id}",
    "import": "one.zip --project {project_id}",
    "backup": "backup --force",
}
GROWS = {"export": "agents", "backup": "rows", "restore": "rows"}
SKIPPED = {"setup": "it works only until the first account exists"}


def list_commands(group: click.Group = main) -> Iterator[str]:
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        yield from (
            (f"{name} {inner}" for inner in list_commands(command)) if isinstance(command, click.Group) else [name]
        )


def measure(name: str, sites: Sequence[Site], new_hall: Callable[[], Hall]) -> Figure:
    def measure_once(site: Site, _number: int) -> float:
        hall = site.hall
        arguments = shlex.split(ARGUMENTS.get(name, "").format(n=unique("n"), **site.ids))
        if name == "serve":
            hall.stop()
        elif name == "import" and not (hall.folder / "one.zip").exists():
            hall.command("export", "one.zip", "--project", site.project.id, "--agent", site.ids["name"])
        elif name == "restore":
            hall, arguments = new_hall(), [hall.folder / "backup"]
        started = time.perf_counter()
        if name == "serve":
            hall.start()
        elif name == "worker":
            _start_worker(hall)
        else:
            hall.command(*name.split(), *arguments)
        return (time.perf_counter() - started) * 1000

    timings = interleave(sites, measure_once, 1 if name in GROWS else 2)
    return Figure("command", f"crewhall {name}", *timings, grows=GROWS.get(name, ""))


def _start_worker(hall: Hall) -> None:
    known = len(hall.inside(workers.list_alive))
    worker = guard.spawn([*CREWHALL, "worker"], env=hall.env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    until(lambda: len(hall.inside(workers.list_alive)) > known)
    worker.terminate()
    worker.wait()
