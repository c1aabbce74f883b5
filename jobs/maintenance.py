"""What every worker does for the installation, apart from its tasks."""

from jobs.registry import every
from webapp.core.admin import project_deletion, retention
from webapp.core.chats import erasure
from webapp.core.personal import deletion as personal_deletion
from webapp.core.personal import trials
from webapp.core.workspaces import deletion
from webapp.infra.process import heartbeat, threads


@every(2)
def send_heartbeat() -> None:
    """Shows the supervisor that this worker's greenlets still take turns, so that a frozen one is replaced."""
    heartbeat.send()


@every(600)
def purge_history() -> None:
    retention.purge()


@every(600)
def close_expired_trials() -> None:
    trials.close_expired()


@every(5)
def erase_deleted_chats() -> None:
    personal_deletion.erase_closed()
    erasure.erase_hidden()


@every(5)
def erase_deleted_projects() -> None:
    project_deletion.erase_deleted()


@every(3600)
def empty_bin() -> None:
    threads.run(deletion.empty_bin)
