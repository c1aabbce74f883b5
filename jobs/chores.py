"""What every worker does for the installation, apart from its tasks."""

from jobs.registry import every
from webapp.core import pulse, retention


@every(2)
def send_pulse() -> None:
    """Shows the supervisor that this worker's greenlets still take turns, so that a frozen one is replaced."""
    pulse.send()


@every(600)
def purge_history() -> None:
    retention.purge()
