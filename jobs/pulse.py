"""Tells the supervisor that this worker's greenlets still take turns, so that a frozen worker is replaced."""

from jobs.registry import every
from webapp.core import pulse


@every(2)
def beat() -> None:
    pulse.send()
