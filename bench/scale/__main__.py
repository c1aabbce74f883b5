"""Times every page, API route and command at two sizes, on SQLite and PostgreSQL, through a real `crewhall serve`.

Usage: python -m bench.scale [--database sqlite|postgres] [--samples 30] [--scale 1] [--only TEXT]

The status is 1 if a route refused its call. Misses of a target are marked in capitals.
"""

import argparse
import contextlib
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from bench.scale import commands, figures, recipes, routes, things, turns
from bench.scale.figures import Figure
from bench.scale.past import Size
from bench.scale.site import Site
from harness.hall import Hall
from harness.model import Model
from harness.servers import Postgres

Line = Figure | routes.Refused | str


def run(database: str, arguments: argparse.Namespace) -> Iterator[Line]:
    with contextlib.ExitStack() as stack:
        folder, model = stack.enter_context(tempfile.TemporaryDirectory()), stack.enter_context(Model())
        postgres = stack.enter_context(Postgres(durable=True)) if database == "postgres" else None

        def new_hall() -> Hall:
            settings = {"database_url": postgres.new_database()} if postgres else {}
            return stack.enter_context(Hall(Path(tempfile.mkdtemp(dir=folder)), model, **settings))

        sites = [Site(new_hall().start().set_up()) for _size in range(2)]
        for site, share in zip(sites, (0.1, 1), strict=True):
            site.fill(Size().times(arguments.scale * share))
            yield f"{database}: {site.make(things.row_counts)}"
        yield figures.HEADING
        yield from measure(sites, new_hall, arguments)


def measure(sites: list[Site], new_hall: Callable[[], Hall], arguments: argparse.Namespace) -> Iterator[Line]:
    wanted = [
        route for route in sites[0].hall.inside(routes.list_routes) if arguments.only in f"{route.method} {route.rule}"
    ]
    with routes.counting_server(sites[0]) as small, routes.counting_server(sites[1]) as large:
        counters = dict(zip(sites, (small, large), strict=True))
        yield from _routes([route for route in wanted if route.method == "GET"], counters, arguments.samples)
        if arguments.only in "turns":
            yield from turns.measure(sites)
        yield from _routes([route for route in wanted if route.method != "GET"], counters, arguments.samples)
    for name in commands.list_commands() if arguments.only in "commands" else ():
        reason = commands.SKIPPED.get(name)
        yield f"Skipped crewhall {name}: {reason}." if reason else commands.measure(name, sites, new_hall)
    if arguments.only in "deletions":
        yield from turns.deletions(sites[1])


def _routes(wanted: list[routes.Route], counters: dict[Site, str], samples: int) -> Iterator[Line]:
    for route in wanted:
        if reason := recipes.SKIPPED.get(route.endpoint):
            yield f"Skipped {route.method} {route.rule}: {reason}."
            continue
        for call in routes.calls_of(route):
            try:
                yield routes.measure(route, call, counters, samples)
            except routes.Refused as refusal:
                yield refusal


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--database", choices=("sqlite", "postgres"), help="both, unless one is named")
    parser.add_argument("--samples", type=int, default=30, help="timed calls of each read, at each size")
    parser.add_argument("--scale", type=float, default=1, help="multiplies both sizes")
    parser.add_argument("--only", default="", help="a part of `METHOD /address`, or turns, commands or deletions")
    arguments, refused = parser.parse_args(), False
    for database in [arguments.database] if arguments.database else ["sqlite", "postgres"]:
        measured = []
        for line in run(database, arguments):
            refused |= (failed := isinstance(line, routes.Refused))
            measured += [line] if isinstance(line, Figure) else []
            print(f"FAILED: {line}" if failed else line, flush=True)
        print(f"{figures.summary(measured)}\nLoad average of the last five minutes: {os.getloadavg()[1]:.1f}\n")
    sys.exit(refused)


if __name__ == "__main__":
    main()
