"""Locks that hold across processes, and across machines that share the data folder."""

import contextlib
import fcntl
import math
import os
import time
from collections.abc import Iterator
from pathlib import Path

POLL_SECONDS = 0.02


@contextlib.contextmanager
def hold(path: Path, *, shared: bool = False, seconds: float = math.inf) -> Iterator[None]:
    """Lock a file, which is created if it is missing. Raises TimeoutError after `seconds`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, deadline = os.open(path, os.O_RDWR | os.O_CREAT, 0o600), time.monotonic() + seconds
    try:
        # It polls, because a blocking flock would stall every greenlet of the process.
        while not _try_lock(descriptor, fcntl.LOCK_SH if shared else fcntl.LOCK_EX):
            if time.monotonic() > deadline:
                raise TimeoutError(path.name)
            time.sleep(POLL_SECONDS)
        yield
    finally:
        os.close(descriptor)


def _try_lock(descriptor: int, mode: int) -> bool:
    with contextlib.suppress(BlockingIOError):
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
        return True
    return False
