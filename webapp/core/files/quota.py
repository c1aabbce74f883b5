"""Enforces the disk quota of a working folder."""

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
_CACHE_SECONDS = 10

# Measuring a large folder is slow, so each process caches the size briefly and adds its own writes to it.
_cached_usage: dict[tuple[Path, int], int] = {}


def used(*folders: Path) -> int:
    """Return the size in bytes.

    Each entry counts as at least one block, so that many empty files also reach the limit.
    """
    total, pending = 0, list(map(str, folders))
    while pending:
        folder = pending.pop()
        with contextlib.suppress(OSError):
            for name, info in safe_paths.scan(folder):
                total += max(info.st_size, _BLOCK)
                if stat.S_ISDIR(info.st_mode):
                    pending.append(f"{folder}/{name}")
        time.sleep(0)  # lets other greenlets run
    return total


def limit() -> int:
    return settings().max_workspace_mb * MB


def reserve(root: safe_paths.Root, size: int) -> None:
    if not isinstance(root, Scope):
        return
    key = (root.folder, int(time.monotonic() / _CACHE_SECONDS))
    if len(_cached_usage) > 1000:
        _cached_usage.clear()
    if key not in _cached_usage or _cached_usage[key] + size > limit():
        _cached_usage[key] = used(root.folder)
    if _cached_usage[key] + size > limit():
        raise TooLarge(
            _("The files here have reached their limit of %(size)s MB. Delete some first.", size=limit() // MB)
        )
    _cached_usage[key] += max(size, _BLOCK)
