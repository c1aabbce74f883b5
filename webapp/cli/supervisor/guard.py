"""Prevents orphans: a watchdog shell kills a process's children when that process dies, even by SIGKILL."""

import contextlib
import os
import signal
import subprocess
from collections.abc import Sequence
from typing import Any

# Each line lists the process groups that are alive. The pipe closes only when the parent is gone.
_SCRIPT = 'while read -r line; do groups=$line; done; [ -z "$groups" ] || kill -s KILL -- $groups 2>/dev/null'


class ProcessGuard:
    def __init__(self) -> None:
        self._groups: set[int] = set()
        self._shell: subprocess.Popen[bytes] | None = None

    def spawn(self, command: Sequence[Any], **options: Any) -> subprocess.Popen[bytes]:
        """Start a child in a process group of its own, so that a terminal's Ctrl-C reaches only the parent."""
        child = subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True, **options)
        self._groups.add(child.pid)
        self._send_groups()
        return child

    def kill(self, child: subprocess.Popen[bytes]) -> None:
        """End a child and what is left of its group."""
        if child.pid in self._groups:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)
            self._groups.remove(child.pid)
            self._send_groups()
        child.wait()

    def restart_if_dead(self) -> None:
        """Replace the shell if something killed it."""
        if self._shell and self._shell.poll() is not None:
            self._send_groups()

    def close(self) -> None:
        if self._shell:
            self._shell.communicate()
            self._shell = None

    def _send_groups(self) -> None:
        if self._shell is None or self._shell.poll() is not None:
            self._shell = subprocess.Popen(["/bin/sh", "-c", _SCRIPT], stdin=subprocess.PIPE, start_new_session=True)
        assert self._shell.stdin
        with contextlib.suppress(BrokenPipeError):
            os.write(self._shell.stdin.fileno(), " ".join(f"-{group}" for group in self._groups).encode() + b"\n")
