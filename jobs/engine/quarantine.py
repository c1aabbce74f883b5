"""Finding the task that keeps killing workers, without harm to those that merely ran beside it.

Suspects go on in a child process. If it dies, they are split among several, until the cause is alone.
"""

import subprocess
import sys
import time

import gevent
import orjson
from gevent.event import AsyncResult

from jobs.engine.run import draining
from webapp.core.chats import leases
from webapp.core.chats.leases import Claim

SUSPECT_AFTER = 2  # workers that died while they held the task
TRIES_ALONE = 2
GROUPS = 4
SILENCE_SECONDS = 30  # a child prints a line every second

Suspect = tuple[Claim, AsyncResult]
_next_batch: list[Suspect] = []


def crashes_alone(claim: Claim) -> bool:
    """Run this task in child processes, and say whether it killed one that ran nothing else.

    The caller keeps the lease alive between one child and the next.
    """
    if not _next_batch:
        gevent.spawn(_run_batch)
    _next_batch.append((claim, verdict := AsyncResult()))
    return verdict.get()


def _run_batch() -> None:
    time.sleep(0.5)  # a dead worker's tasks arrive together
    suspects = [*_next_batch]
    _next_batch.clear()
    try:
        _bisect(suspects)
    finally:
        for _claim, verdict in suspects:
            if not verdict.ready():
                verdict.set(False)


def _bisect(suspects: list[Suspect], tries: int = TRIES_ALONE) -> None:
    if _survives([claim for claim, _verdict in suspects]) or draining.is_set():
        return
    unfinished = leases.renew([claim.token for claim, _verdict in suspects])
    left = [suspect for suspect in suspects if suspect[0].token in unfinished]
    if len(suspects) > 1:
        gevent.joinall([gevent.spawn(_bisect, left[start::GROUPS]) for start in range(min(GROUPS, len(left)))])
    elif left and tries > 1:
        _bisect(left, tries - 1)
    elif left:
        left[0][1].set(True)


def _survives(claims: list[Claim]) -> bool:
    command = [sys.executable, "-P", "-m", "jobs", "quarantine"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        assert child.stdin and child.stdout
        try:
            child.stdin.write(orjson.dumps([(claim.token, claim.task.id) for claim in claims]))
            child.stdin.close()
            while gevent.with_timeout(SILENCE_SECONDS, child.stdout.readline, timeout_value=None):
                if draining.is_set():
                    child.terminate()
            return child.wait(5) == 0
        except (OSError, subprocess.TimeoutExpired):
            return False
        finally:
            child.kill()
