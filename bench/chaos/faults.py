"""Kills and freezes, aimed only at the processes of the installation under test."""

import contextlib
import random
import time
from dataclasses import dataclass

import psutil

from harness.waiting import until

# Each is a word in the target's command line. `gunicorn` matches its master or its web process.
PROCESSES = ("jobs", "jobs", "gunicorn", "redis.sock")


@dataclass
class Fault:
    target: str
    freeze: float  # seconds, or 0 to kill
    pick: int
    before: float
    after: float

    def inject(self, hall, postgres):
        time.sleep(self.before)
        if self.target == "postgres":
            postgres.stop()  # an immediate shutdown, which its next start treats as a crash
            postgres.start()
        elif self.target in ("everything", "supervisor"):
            self._restart(hall)
        else:
            self._kill_or_freeze(hall)
        time.sleep(self.after)

    def _restart(self, hall):
        if self.target == "supervisor":
            processes = hall.processes()
            hall.server.kill()
            psutil.wait_procs(processes[1:], timeout=2)
        hall.kill()
        hall.start()

    def _kill_or_freeze(self, hall):
        candidates = until(lambda: hall.processes(self.target))
        victim = candidates[self.pick % len(candidates)]
        with contextlib.suppress(psutil.NoSuchProcess):
            if self.freeze:
                victim.suspend()
                time.sleep(self.freeze)
                victim.resume()
            else:
                victim.kill()


def plan(rng: random.Random, count: int, longest_freeze: float, *, with_postgres: bool) -> list[Fault]:
    """Every kind of fault comes once before any comes again."""
    kinds = [(target, frozen) for target in PROCESSES for frozen in (False, True)]
    kinds += [(target, False) for target in ("everything", "supervisor", *["postgres"] * with_postgres)]
    drawn = []
    while len(drawn) < count:
        drawn += rng.sample(kinds, len(kinds))
    return [
        Fault(
            target,
            frozen * rng.uniform(1, longest_freeze),
            rng.randrange(6),
            rng.uniform(0.1, 0.9),
            rng.uniform(1, 4),
        )
        for target, frozen in drawn[:count]
    ]
