"""Holding a request until a task's status changes."""

import contextlib
import time
from collections.abc import Iterator

from webapp.core.chats import channels, live, tasks
from webapp.core.chats.event_types import Event, Kind
from webapp.core.chats.tasks import FINAL, Status, TaskRow


def wait_for_task(task: TaskRow, seconds: float | None = None) -> TaskRow:
    """The task once it has ended or needs approval, or as it stands when the time is up."""
    for _change in status_changes(task.channel_id, seconds):
        task = tasks.reload(task.id)
        if task.status in (Status.PLANNING, *FINAL):
            break
    return task


def status_changes(channel_id: str, seconds: float | None) -> Iterator[None]:
    """Yields at once, after each change of status in a channel, and when the time is up."""
    cursor = channels.last_event_id(channel_id)
    yield
    if seconds == 0:
        return
    deadline = None if seconds is None else time.monotonic() + seconds
    with contextlib.closing(live.follow(channel_id, cursor, tick=min(seconds or 1, 1))) as batches:
        for batch in batches:
            timed_out = deadline is not None and time.monotonic() >= deadline
            if timed_out or any(isinstance(item, Event) and Kind.STATUS.matches(item) for item in batch):
                yield
            if timed_out:
                return
