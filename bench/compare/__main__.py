"""Time each system on the same agent runs, one after the other.

A run is two model calls with a tool call between them, stored and streamed to its client. It counts only if the whole
answer arrived. CPU and memory (PSS) add up every process that the system started.
"""

import argparse
import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import aiohttp
import psutil
import uvloop

from bench.compare.measuring import LOADS, Figures, measure, until_ready
from bench.compare.systems import SYSTEMS, System
from harness.waiting import free_port

RATIOS = {"runs_per_s": "runs a second", "cpu_ms": "CPU per run", "p50_ms": "median", "p95_ms": "p95", "mb": "memory"}


@contextlib.contextmanager
def running(command: list[Any], **options: Any) -> Iterator[psutil.Process]:
    process = psutil.Popen(command, start_new_session=True, **options)
    try:
        yield process
    finally:
        for each in [*process.children(recursive=True), process]:
            with contextlib.suppress(psutil.NoSuchProcess):
                each.send_signal(signal.SIGKILL)
        process.wait()


async def time_system(system: System, loads: list[str], model_url: str, folder: Path) -> dict[str, Figures]:
    port, environment = free_port(), os.environ | {"MODEL_URL": model_url}
    command = system.command(port, folder, environment)
    connections = {"connector": aiohttp.TCPConnector(limit=0), "cookie_jar": aiohttp.DummyCookieJar()}
    with running(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL) as server:
        async with aiohttp.ClientSession(f"http://127.0.0.1:{port}", raise_for_status=True, **connections) as http:
            await until_ready(http, system.health_path)
            await system.prepare(http, model_url)
            for clients in (1, 8):  # warm up
                await measure(system, http, server, LOADS["single"]._replace(clients=clients, runs=2))
            return {name: await measure(system, http, server, LOADS[name]) for name in loads}


def report(results: dict[str, dict[str, Figures]], loads: list[str]) -> None:
    for load in loads:
        print(f"\n| {load} | failed | {' | '.join(RATIOS.values())} |\n|---|---|{'---|' * len(RATIOS)}")
        peer = results.get("agno", {}).get(load, {})
        for name, figures in ((name, each[load]) for name, each in results.items()):
            ratios = {key: f" ({figures[key] / peer[key]:.2f}x)" for key in RATIOS if key in peer and key in figures}
            cells = (f"{figures.get(key, '')}{'' if figures is peer else ratios.get(key, '')}" for key in RATIOS)
            print(f"| {name} | {figures['failed']} | {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--systems", default=",".join(SYSTEMS), help="default: %(default)s")
    parser.add_argument("--loads", default=",".join(LOADS), help="default: %(default)s")
    parser.add_argument("--json", type=Path, help="also write the figures to this file")
    arguments, port, results = parser.parse_args(), free_port(), {}
    loads = arguments.loads.split(",")
    with running([sys.executable, "-m", "harness.scripted", str(port)]):
        for name in arguments.systems.split(","):
            print(f"Timing {name}", file=sys.stderr)
            with tempfile.TemporaryDirectory() as folder:
                timing = time_system(SYSTEMS[name](), loads, f"http://127.0.0.1:{port}/v1", Path(folder))
                results[name] = uvloop.run(timing)
    report(results, loads)
    if arguments.json:
        arguments.json.write_text(json.dumps(results))


main()
