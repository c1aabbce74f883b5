"""The scheduler. Every worker runs it; while nothing is due, a look costs one read of an index."""

import logging

import gevent

from jobs.registry import every
from webapp.core.schedules import firing

log = logging.getLogger(__name__)


@every(0.25)
def fire_due() -> None:
    for schedule in firing.due():
        try:
            firing.fire(schedule)
        except Exception:  # one schedule must not hold up those behind it
            log.exception("Schedule %s did not fire", schedule.id)
        gevent.sleep()


@every(3600)
def purge_history() -> None:
    firing.purge_history()
