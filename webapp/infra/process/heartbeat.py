"""The pipe through which a child of `crewhall serve` sends heartbeats and messages to its supervisor."""

import contextlib
import os

VARIABLE = "CREWHALL_PULSE_FD"


def send(message: str = "\n") -> None:
    """Does nothing in a process that has no supervisor."""
    if pipe := os.environ.get(VARIABLE):
        with contextlib.suppress(BlockingIOError, BrokenPipeError):
            os.write(int(pipe), message.encode())
