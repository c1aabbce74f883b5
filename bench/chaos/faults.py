"""Kills and freezes, aimed only at the processes of the installation under test."""

import contextlib
import random
import time
from dataclasses import dataclass

import psutil

from harness.waiting import until

# A word of each one's command line. `gunicorn` is its master or its web process.
PROCESSES = ("jobs", "jobs", "gunicorn", "redis.sock")


@dataclass
class Fault:
    target: str
    freeze: float  # seconds, or 0 to kill
    pick: int
    before: float
    after: float

    def strike(self, hall, postgres):
        time.sleep(self.before)
        if self.target == "postgres":
            postgres.stop()  # an immediate shutdown, which its next start treats as a crash
            postgres.start()
        elif self.target in ("everything", "supervisor"):
            self._restart(hall)
        else:
            self._hit_one(hall)
        time.sleep(self.after)

    def _restart(self, hall):
        if self.target == "supervisor":
            family = hall.processes()
            hall.server.kill()
            psutil.wait_procs(family[1:], timeout=2)
        hall.kill()
        hall.start()

    def _hit_one(self, hall):
        candidates = until(lambda: hall.processes(self.target))
        victim = candidates[self.pick % len(candidates)]
        with contextlib.suppress(psutil.NoSuchProcess):
            if self.freeze:
                victim.suspend()
                time.sleep(self.freeze)
                victim.resume()
            else:
                victim.kill()


def plan(dice: random.Random, count: int, longest_freeze: float, *, with_postgres: bool) -> list[Fault]:
    """Every kind of fault comes once before any comes again."""
    kinds = [(target, frozen) for target in PROCESSES for frozen in (False, True)]
    kinds += [(target, False) for target in ("everything", "supervisor", *["postgres"] * with_postgres)]
    drawn = []
    while len(drawn) < count:
        drawn += dice.sample(kinds, len(kinds))
    return [
        Fault(
            target,
            frozen * dice.uniform(1, longest_freeze),
            dice.randrange(6),
            dice.uniform(0.1, 0.9),
            dice.uniform(1, 4),
        )
        for target, frozen in drawn[:count]
    ]
