"""Measures a turn's cost as its chat and team grow, and other writers' latency during a large deletion."""

import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from bench.scale.figures import Figure, interleave
from bench.scale.site import SAY, TOOL_ROUNDS, Site
from harness.api import data
from harness.model import script
from webapp.infra.db.columns import new_id


def turn(site: Site, workspace_id: str, opening: str = "@agent-1") -> float:
    """Milliseconds from sending a message to having its answer, with two tool rounds."""
    started = time.perf_counter()
    site.project.ask("work-group", f"{opening} {script(*TOOL_ROUNDS, SAY)}", workspace_id)
    return (time.perf_counter() - started) * 1000


def measure(sites: Sequence[Site]) -> Iterator[Figure | str]:
    """Each full chat takes one turn, so that none outgrows the history window.

    The long chat is summarized as it goes.
    """
    count = min(len(site.ids["workspace_id"]) for site in sites)
    for site in sites:
        turn(site, site.ids["long_id"])  # writes the summary that a chat of this length would have
    chats = [(site, is_long) for site in sites for is_long in (False, True)]
    times = interleave(
        chats, lambda c, n: turn(c[0], c[0].ids["long_id"] if c[1] else c[0].ids["workspace_id"][n]), count
    )
    yield Figure("turn", "a turn in a chat that just fills the window", times[0], times[2])
    yield Figure("turn", "a turn in the long chat", times[1], times[3])
    yield f"The long chat's mean turn is {statistics.mean(times[3]) / statistics.mean(times[2]):.2f}x the other's."
    routed = interleave(sites, lambda site, _number: turn(site, new_id(), "PICK:agent-1"), count)
    yield Figure("turn", "a turn that the coordinator routes", *routed)


def deletions(site: Site) -> Iterator[str]:
    """Time the deletion of the long chat's workspace and of the project. The site is unusable afterwards."""
    other, workspace = site.hall.new_project(), f"/workspaces/{site.ids['long_id']}"
    confirmed = {"data": {"confirmation": "Main"}, "headers": site.admin, "timeout": 1800}

    def write() -> float:
        started = time.perf_counter()
        other.ask("work-group", "Hello")
        return (time.perf_counter() - started) * 1000

    def delete_project() -> None:
        assert site.hall.http.post(site.project.url("settings/delete"), **confirmed).status_code == 303

    yield _measure_during("Doing nothing", lambda: time.sleep(1), write)
    yield _measure_during("Deleting the long chat's workspace", lambda: data(site.project.api.delete(workspace)), write)
    yield _measure_during("Deleting the project", delete_project, write)


def _measure_during(name: str, work: Callable[[], object], write: Callable[[], float]) -> str:
    started, waits = time.perf_counter(), []
    with ThreadPoolExecutor(1) as pool:
        working = pool.submit(work)
        while not (waits and working.done()):
            waits.append(write())
            time.sleep(0.02)
        working.result()
    return (
        f"{name} took {time.perf_counter() - started:.1f} s. Meanwhile another project ran {len(waits)} tasks: "
        f"p50 {statistics.median(waits):.0f} ms, longest {max(waits):.0f} ms."
    )
