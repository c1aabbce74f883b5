"""Many viewers watch one scripted build. Each must get every event, in order, soon after it was logged.

Usage: python -m bench.viewers [--viewers 1000] [--steps 60] [--pause 0.5]

An event's id is the time at which it was logged, so its delay is the time of arrival less the id. The viewers are
plain sockets in this process, and share the machine with the server. Their bytes are parsed only afterwards.
"""

import argparse
import json
import re
import resource
import selectors
import socket
import statistics
import sys
import tempfile
import time
from pathlib import Path

from harness.hall import Hall
from harness.model import Model, call, script

SLUG = "watched"
EVENT_ID = re.compile(rb"^id: ?(\d+)\r?\n", re.MULTILINE)
DONE = b'"finalStatus"'

Arrivals = list[tuple[float, bytes]]


def brief(steps: int, pause: float) -> str:
    """Each step is a tool call, its result and a commit."""
    writes = (call("write_file", path=f"notes/{n}.md", content=f"Note {n}. " * 15) for n in range(steps))
    return script(*(write | {"wait": pause} for write in writes), {"say": "The notes are ready."})


def connect(port: int) -> socket.socket:
    """HTTP/1.0, so that the body comes without chunk marks."""
    viewer = socket.create_connection(("127.0.0.1", port), timeout=120)
    viewer.sendall(f"GET /projects/{SLUG}/stream HTTP/1.0\r\nHost: 127.0.0.1:{port}\r\n\r\n".encode())
    head = viewer.recv(65536)
    if b" 200 " not in head.partition(b"\r\n")[0]:
        sys.exit(f"A viewer was refused: {head[:300]!r}")
    return viewer


def watch(viewers: list[socket.socket]) -> list[Arrivals]:
    seen: list[Arrivals] = [[] for _viewer in viewers]
    with selectors.DefaultSelector() as selector:
        for viewer, arrivals in zip(viewers, seen, strict=True):
            selector.register(viewer, selectors.EVENT_READ, arrivals)
        while selector.get_map() and (ready := selector.select(60)):
            for key, _mask in ready:
                block = key.fileobj.recv(1 << 20)  # type: ignore[union-attr]
                key.data.append((time.time(), block))
                if not block or (block.endswith(b"\n\n") and DONE in b"".join(part for _at, part in key.data[-3:])):
                    selector.unregister(key.fileobj)
    return seen


def timed_ids(arrivals: Arrivals) -> list[tuple[int, float]]:
    """Each event's id, with the time at which its last byte came."""
    found, unread = [], b""
    for at, block in arrivals:
        whole, _blank, unread = (unread + block).rpartition(b"\n\n")
        found += [(int(number), at) for number in EVENT_ID.findall(whole + b"\n")]
    return found


def measure(hall: Hall, count: int, steps: int, pause: float) -> dict[str, float]:
    owner = hall.sign_in()
    owner.post("/tokens", json={"slug": SLUG}).raise_for_status()
    build = {"tokenSlug": SLUG, "title": "Watched", "brief": brief(steps, pause), "agentTemplate": "content-machine"}
    owner.post("/projects", json=build).raise_for_status()
    viewers = [connect(hall.port) for _viewer in range(count)]
    owner.post(f"/projects/{SLUG}/start").raise_for_status()
    received = [timed_ids(arrivals) for arrivals in watch(viewers)]
    logged = []  # a late viewer replays the run from the database, which gives the reference list
    with owner.stream("GET", f"/projects/{SLUG}/stream") as replay:
        for line in replay.iter_lines():
            logged += map(int, EVENT_ID.findall(line.encode() + b"\n"))
            if DONE.decode() in line:
                break
    delays = [(at - number / 1e6) * 1000 for events in received for number, at in events]
    percentiles = statistics.quantiles(delays, n=100)
    return {
        "viewers": count,
        "events": len(logged),
        "complete_and_in_order": sum([number for number, _at in events] == logged for events in received),
        **{
            name: round(ms, 1)
            for name, ms in (("p50_ms", percentiles[49]), ("p95_ms", percentiles[94]), ("max_ms", max(delays)))
        },
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--viewers", type=int, default=1000)
    parser.add_argument("--steps", type=int, default=60)
    parser.add_argument("--pause", type=float, default=0.5, help="seconds that the model thinks before each step")
    arguments = parser.parse_args()
    hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard_limit, hard_limit))
    with tempfile.TemporaryDirectory() as folder, Model() as model, Hall(Path(folder), model) as hall:
        result = measure(hall.start().set_up(), arguments.viewers, arguments.steps, arguments.pause)
    print(json.dumps(result))
    sys.exit(result["complete_and_in_order"] != arguments.viewers or result["p95_ms"] >= 250)


if __name__ == "__main__":
    main()
