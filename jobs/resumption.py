"""Resumes what Allow itself could not: a task that was still running, or whose entry was added in another way."""

from jobs.registry import every
from webapp.core.workspaces import resumption


@every(2)
def resume_allowed_tasks() -> None:
    resumption.resume_due()
