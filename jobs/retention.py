"""Deletes what is older than the installation keeps."""

from jobs.registry import every
from webapp.core import retention


@every(600)
def purge() -> None:
    retention.purge()
