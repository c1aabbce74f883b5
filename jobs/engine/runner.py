"""The tasks that this worker holds: taking them, keeping their leases, stopping them, and giving them back."""

import logging
import sys
import time
from collections import Counter
from dataclasses import dataclass

import gevent
import orjson

from jobs import registry
from jobs.engine import loop, quarantine
from jobs.engine.run import Journal, Paused, draining
from webapp.core.chats import cancellation, leases, plans, tasks
from webapp.core.chats.events import ClaimLost
from webapp.core.chats.leases import Claim
from webapp.infra.db import outages
from webapp.infra.process import logs
from webapp.infra.redis import bus
from webapp.infra.text.i18n import _

CAPACITY = 4000
DRAIN_SECONDS = 10

log = logging.getLogger(__name__)


@dataclass
class _Held:
    claim: Claim
    greenlet: gevent.Greenlet
    journal: Journal | None = None

    def stop(self, why: type[BaseException]) -> None:
        if not (self.journal and self.journal.is_finishing):
            self.greenlet.kill(why, block=False)


held: dict[str, _Held] = {}
_per_project: Counter[str] = Counter()


@registry.job("task")
def take(project_id: str, channel_id: str, task_id: str) -> None:
    """Run a task if it is free to run. A task that is skipped here is found again by `sweep`."""
    # A project gets at most half of the room that others leave, so there is always some for the next one.
    if draining.is_set() or _per_project[project_id] >= CAPACITY - _per_project.total():
        return
    _per_project[project_id] += 1
    try:
        if claim := leases.claim(channel_id, task_id):
            _hold(claim)
    finally:
        _per_project[project_id] -= 1
        if not _per_project[project_id]:
            del _per_project[project_id]


def _hold(claim: Claim, *, in_quarantine: bool = False) -> None:
    logs.task_id.set(claim.task.id)
    held[claim.token] = holding = _Held(claim, gevent.getcurrent())
    try:
        try:
            if in_quarantine or claim.task.crashes < quarantine.SUSPECT_AFTER:
                holding.journal = Journal(claim)
                _perform(holding.journal)
            elif quarantine.crashes_alone(claim):
                holding.journal = Journal(claim)
                loop.fail(holding.journal, _("This task kept crashing the worker that ran it, so it was given up."))
            else:
                raise Paused
        except Paused:
            leases.release(claim)
    except ClaimLost:
        log.debug("The task was stopped, or went to another worker")
    finally:
        del held[claim.token]


def _perform(journal: Journal) -> None:
    try:
        loop.perform(journal)
    except Exception as error:
        if outages.explain(error):
            raise  # the lease runs out, and the task goes on from its last step
        log.exception("The task failed with an internal error")
        loop.fail(
            Journal(Claim(journal.token, journal.task)), _("Crewhall met an internal error. Its log has the details.")
        )


def run_suspects() -> None:
    """The work of a child that `quarantine` started."""
    claims = [Claim(token, tasks.reload(task_id)) for token, task_id in orjson.loads(sys.stdin.buffer.read())]
    runs = [gevent.spawn(_hold, claim, in_quarantine=True) for claim in claims]
    while len(gevent.joinall(runs, timeout=1)) < len(runs) and not draining.is_set():
        print(flush=True)


def start_monitors() -> None:
    gevent.spawn(bus.listen, cancellation.TOPIC, lambda _topic, message: _stop(orjson.loads(message)), lambda: None)
    gevent.spawn(_renew_leases)


def _stop(task_id: str) -> None:
    for holding in held.values():
        if holding.claim.task.id == task_id:
            holding.stop(ClaimLost)


def _renew_leases() -> None:
    """This also stops a run whose stop message Redis lost."""
    while True:
        time.sleep(leases.RENEW_SECONDS)
        try:
            tokens = set(held)
            lost = tokens - leases.renew(tokens) if tokens else set()
            for token in lost:
                if token in held:
                    held[token].stop(ClaimLost)
        except Exception:
            log.exception("Leases could not be renewed")


def drain() -> None:
    """Let the steps under way finish, cut those that take too long, and leave the tasks to the next worker."""
    gevent.joinall([holding.greenlet for holding in held.values()], timeout=DRAIN_SECONDS)
    for holding in held.values():
        holding.stop(Paused)
    gevent.joinall([holding.greenlet for holding in held.values()], timeout=3)


@registry.every(2)
def sweep() -> None:
    leases.expire()
    plans.expire()
    for task in leases.unclaimed():
        gevent.spawn(take, *task)
