"""The disk that a working folder may use."""

import contextlib
import stat
import time
from pathlib import Path

from webapp.core.files import safe_paths
from webapp.core.files.scopes import Scope
from webapp.infra.errors import TooLarge
from webapp.infra.process.config import settings
from webapp.infra.text.i18n import _

MB = 1024 * 1024
_BLOCK = 4096
_RECENT_SECONDS = 10

# Measuring a big folder is slow, so each process adds its own writes to a recent measure.
_recent: dict[tuple[Path, int], int] = {}


def used(*folders: Path) -> int:
    """Bytes, counting at least a block for each name, so that countless empty files reach the limit too."""
    total, waiting = 0, list(map(str, folders))
    while waiting:
        above = waiting.pop()
        with contextlib.suppress(OSError):
            for name, details in safe_paths.scan(above):
                total += max(details.st_size, _BLOCK)
                if stat.S_ISDIR(details.st_mode):
                    waiting.append(f"{above}/{name}")
        time.sleep(0)  # lets other greenlets run
    return total


def limit() -> int:
    return settings().max_workspace_mb * MB


def reserve(root: safe_paths.Root, size: int) -> None:
    if not isinstance(root, Scope):
        return
    key = (root.folder, int(time.monotonic() / _RECENT_SECONDS))
    if len(_recent) > 1000:
        _recent.clear()
    if key not in _recent or _recent[key] + size > limit():
        _recent[key] = used(root.folder)
    if _recent[key] + size > limit():
        raise TooLarge(
            _("The files here have reached their limit of %(size)s MB. Delete some first.", size=limit() // MB)
        )
    _recent[key] += max(size, _BLOCK)
