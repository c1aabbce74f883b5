"""The loads, and what is measured under them."""

import asyncio
import contextlib
import json
import statistics
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import aiohttp
import psutil

from bench.compare.systems import System

Figures = dict[str, float]


class Load(NamedTuple):
    clients: int
    runs: int  # of each client, in one conversation
    script: list[dict[str, Any]]


_TOOL = {"call": "current_time", "args": {}}
LOADS = {
    "single": Load(1, 20, [_TOOL, {"words": 50}]),
    "busy": Load(32, 8, [_TOOL, {"words": 50}]),
    "crowd": Load(500, 1, [_TOOL | {"wait": 1}, {"words": 100, "gap": 0.05}]),  # the model alone takes 6 s
}


async def until_ready(http: aiohttp.ClientSession, path: str) -> None:
    async with asyncio.timeout(120):
        while True:
            with contextlib.suppress(aiohttp.ClientError):
                async with http.get(path):
                    return
            await asyncio.sleep(0.1)


def _total(server: psutil.Process, figure: Callable[[psutil.Process], float]) -> float:
    amount = 0.0
    for process in [server, *server.children(recursive=True)]:
        with contextlib.suppress(psutil.NoSuchProcess):
            amount += figure(process)
    return amount


def _cpu_seconds(server: psutil.Process) -> float:
    return _total(server, lambda process: sum(process.cpu_times()[:4]))


def _megabytes(server: psutil.Process) -> float:
    return _total(server, lambda process: process.memory_full_info().pss) / 1e6


async def measure(system: System, http: aiohttp.ClientSession, server: psutil.Process, load: Load) -> Figures:
    text, times, memory = "SCRIPT:" + json.dumps(load.script), [], []
    expected = " ".join(f"w{number}" for number in range(load.script[-1]["words"]))

    async def client(conversation: Any) -> None:
        for _run in range(load.runs):
            started = time.perf_counter()
            with contextlib.suppress(aiohttp.ClientError, TimeoutError):
                if await system.run(http, conversation, text, expected):
                    times.append(time.perf_counter() - started)

    async def watch_memory() -> None:
        while True:
            await asyncio.sleep(1)
            memory.append(_megabytes(server))

    conversations = [await system.conversation(http) for _client in range(load.clients)]
    watcher = asyncio.create_task(watch_memory())
    cpu, started = _cpu_seconds(server), time.perf_counter()
    await asyncio.gather(*map(client, conversations))
    wall, cpu = time.perf_counter() - started, _cpu_seconds(server) - cpu
    watcher.cancel()
    failed = load.clients * load.runs - len(times)
    if not times:
        return {"failed": failed}
    return {
        "failed": failed,
        "runs_per_s": round(len(times) / wall, 1),
        "cpu_ms": round(cpu / len(times) * 1000, 1),
        "p50_ms": round(statistics.median(times) * 1000, 1),
        "p95_ms": round(sorted(times)[int(len(times) * 0.95)] * 1000, 1),
        "mb": round(max([*memory, _megabytes(server)])),
    }
