"""What every worker does for the installation, apart from its tasks."""

from jobs.registry import every
from webapp.core.admin import retention
from webapp.infra.process import heartbeat


@every(2)
def send_heartbeat() -> None:
    """Shows the supervisor that this worker's greenlets still take turns, so that a frozen one is replaced."""
    heartbeat.send()


@every(600)
def purge_history() -> None:
    retention.purge()
