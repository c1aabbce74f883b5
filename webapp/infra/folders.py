"""Removing a folder in which untrusted programs have worked."""

import contextlib
import shutil
import stat
from pathlib import Path


def remove_tree(path: Path) -> None:
    """A command can make its folders read-only, as Go's cache does, and `rmtree` then leaves what they hold."""
    shutil.rmtree(path, ignore_errors=True)
    pending = [path]
    while pending:
        with contextlib.suppress(OSError):
            if stat.S_ISDIR((folder := pending.pop()).lstat().st_mode):  # never through a link
                folder.chmod(stat.S_IRWXU)
                pending += folder.iterdir()
    shutil.rmtree(path, ignore_errors=True)
