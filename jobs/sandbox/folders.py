"""What a command needs on disk beside its working folder: a home, and a copy of its agent's files."""

import contextlib
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from jobs.registry import every
from jobs.sandbox import host_access
from jobs.sandbox.process import scratch_folder
from webapp.core.agents import folders
from webapp.core.agents.profile import Teammate
from webapp.core.files import safe_paths
from webapp.core.files.scopes import Scope
from webapp.infra.errors import Problem
from webapp.infra.folders import remove_tree
from webapp.infra.process import threads
from webapp.infra.process.config import settings

_DAY = 86_400


def ensure_home(scope: Scope) -> Path:
    """The home for caches and installed packages. Its name has the inode, so a recreated workspace gets a new one."""
    scope.folder.mkdir(parents=True, exist_ok=True)
    return _ensure_folder(
        _cache_folder("homes") / f"{scope.project_id}.{scope.name}.{scope.folder.stat().st_ino}", _create_venv
    )


def ensure_agent_files(agent: Teammate) -> Path:
    def fill(folder: Path) -> None:
        files = folders.get_files(agent.id, agent.version) if agent.has_files else {}
        for path, content in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content)
            (folder / path).chmod(0o555)

    return _ensure_folder(_cache_folder("agents") / f"{agent.id}.{agent.version}", fill)


@contextlib.contextmanager
def temporary_links(root: Scope, targets: Mapping[str, str]) -> Iterator[None]:
    """Creates a symlink at each path that has no file. On exit, removes the links and the folders made for them."""
    parents = {str(parent) for path in targets for parent in Path(path).parents[:-1]}
    new_folders = []
    try:
        for path in sorted(parents):
            with contextlib.suppress(Problem), safe_paths.open_link_parent(root, path) as (folder, name):
                os.mkdir(name, dir_fd=folder)
                new_folders.append(path)
        for path, target in targets.items():
            _remove_link(root, path)
            with contextlib.suppress(Problem), safe_paths.open_link_parent(root, path) as (folder, name):
                os.symlink(target, name, dir_fd=folder)
        yield
    finally:
        for path in targets:
            _remove_link(root, path)
        for path in reversed(new_folders):
            with contextlib.suppress(Problem), safe_paths.open_link_parent(root, path) as (folder, name):
                os.rmdir(name, dir_fd=folder)


@every(3600)
def sweep() -> None:
    """Removes what has not been used for long, and the homes of working folders that are gone."""
    stale = []
    for parent, days in ((_cache_folder("homes"), 30), (_cache_folder("agents"), 2), (scratch_folder(), 2)):
        for path in parent.glob("*"):
            with contextlib.suppress(FileNotFoundError):
                if path.stat().st_mtime < time.time() - days * _DAY or _is_orphan(path):
                    stale.append(path)
    for path in stale:
        threads.run(remove_tree, path)


def _is_orphan(path: Path) -> bool:
    return path.parent.name == "homes" and not Scope(*path.name.split(".")[:2]).folder.exists()


def _cache_folder(name: str) -> Path:
    return settings().data / "sandbox" / name


def _ensure_folder(folder: Path, fill: Callable[[Path], None]) -> Path:
    """Fills a new folder and then renames it into place, so nothing is written to one that a command has used."""
    if not folder.exists():
        for parent in (folder.parent, scratch_folder()):
            parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=scratch_folder()) as scratch:
            (staging := Path(scratch, "draft")).mkdir()
            fill(staging)
            with contextlib.suppress(OSError):  # another worker created it first
                staging.rename(folder)
    os.utime(folder)
    return folder


def _create_venv(home: Path) -> None:
    """Makes ~/.local a virtual environment over the machine's Python, so that a plain `pip install` works."""
    pip = shutil.which("pip3", path=":".join(host_access.PATH))
    python = Path(pip).with_name("python3") if pip else host_access.base_python()
    python = python if python.exists() else host_access.base_python()
    (bin_folder := home / ".local" / "bin").mkdir(parents=True)
    (bin_folder.parent / "pyvenv.cfg").write_text(f"home = {python.parent}\ninclude-system-site-packages = true\n")
    for suffix in ("", "3"):
        (bin_folder / f"python{suffix}").symlink_to(python)
        (bin_folder / f"pip{suffix}").write_text('#!/bin/sh\nexec "$HOME/.local/bin/python3" -m pip "$@"\n')
        (bin_folder / f"pip{suffix}").chmod(0o755)


def _remove_link(root: Scope, path: str) -> None:
    with contextlib.suppress(Problem), safe_paths.open_link_parent(root, path) as (folder, name):
        os.readlink(name, dir_fd=folder)  # raises unless it is a symlink
        os.unlink(name, dir_fd=folder)
