"""Where the path in a tool call leads: the working folder, the agent's own files, or the FILE whitelist."""

import contextlib
import functools
import os
import posixpath
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from jobs.sandbox.backends import WORKSPACE
from jobs.tools.base import Context
from webapp.core import files
from webapp.core.agents import folders
from webapp.core.agents.profile import Teammate
from webapp.core.tools import whitelist
from webapp.core.tools.whitelist import Category, Refused
from webapp.infra.db.columns import storable
from webapp.infra.errors import Forbidden, Invalid


def agent_file_paths(agent: Teammate) -> tuple[str, ...]:
    return _paths_of(agent.id, agent.version) if agent.has_files else ()


@functools.lru_cache(maxsize=512)
def _paths_of(agent_id: str, version: int) -> tuple[str, ...]:
    return tuple(folders.get_version(agent_id, version).digests)


@dataclass(frozen=True, slots=True)
class Location:
    """A resolved path. The working folder overlays the agent's own files, which show where it has no such path."""

    context: Context
    root: files.Root
    path: str

    def __str__(self) -> str:
        return (self.path or ".") if self.in_working_folder else f"/{self.path}"

    @property
    def in_working_folder(self) -> bool:
        return self.root != files.FILESYSTEM_ROOT

    @property
    def is_agent_file(self) -> bool:
        return self.path in self._agent_paths() and not self._find_entry()

    @property
    def is_file(self) -> bool:
        return self.is_agent_file or bool((entry := self._find_entry()) and not entry.is_folder)

    @property
    def chat_paths(self) -> list[str]:
        return [self.path] if self.in_working_folder else []

    def read(self, limit: int = 64 * files.MB) -> bytes:
        if self.is_agent_file:
            return folders.get_file(self.context.agent.id, self.path, self.context.agent.version)
        return files.read(self.root, self.path, limit)

    def require_writable(self) -> "Location":
        if self.is_agent_file:
            raise Forbidden(f"{self} is one of your own files, which are read only. Write to another path.")
        return self

    def write(self, content: bytes | Iterable[bytes]) -> None:
        files.write(self.require_writable().root, self.path, content)

    def list_names(self) -> list[str]:
        """What this folder holds, with a slash after each folder."""
        agent_paths = {"".join(path.partition("/")[:2]) for path in self._agent_paths_below()}
        entries = (
            self._visible(files.list_folder(self.root, self.path)) if self._find_entry() or not agent_paths else []
        )
        return sorted(agent_paths | {f"{entry.name}/" if entry.is_folder else entry.name for entry in entries})

    def walk(self) -> Iterator["Location"]:
        """Every file under this folder, except in dependency folders such as node_modules."""
        agent_paths = {posixpath.join(self.path, path) for path in self._agent_paths_below()}
        if self._find_entry() or not agent_paths:
            for entry in self._visible(files.walk(self.root, self.path, files.DEPENDENCY_FOLDERS)):
                agent_paths.discard(entry.path)
                yield Location(self.context, self.root, entry.path)
        yield from (Location(self.context, self.root, path) for path in sorted(agent_paths))

    def _find_entry(self) -> files.Entry | None:
        with contextlib.suppress(Forbidden, Invalid):  # such as for the symlink to an agent's file during a command
            return files.find(self.root, self.path)
        return None

    def _agent_paths(self) -> tuple[str, ...]:
        return agent_file_paths(self.context.agent) if self.in_working_folder else ()

    def _agent_paths_below(self) -> list[str]:
        start = f"{self.path}/" if self.path else ""
        return [path.removeprefix(start) for path in self._agent_paths() if path.startswith(start)]

    def _visible(self, entries: Iterable[files.Entry]) -> Iterator[files.Entry]:
        hidden = () if self.in_working_folder else tuple(f"{path}/" for path in whitelist.protected())
        return (entry for entry in entries if not f"/{entry.path}/".startswith(hidden))


def locate(context: Context, path: str) -> Location:
    if storable(path) != path or len(path) > 4096:
        raise Invalid("That is not a usable path.")
    if f"{path}/".startswith(f"{WORKSPACE}/"):  # what commands call the working folder
        path = f".{path.removeprefix(WORKSPACE)}"
    if not path.startswith("/"):
        return Location(context, context.scope, files.clean(path))
    real = Path(os.path.realpath(path))
    advice = "Use a path relative to your working folder."
    if context.public or whitelist.is_protected(real):
        raise Forbidden(f"{path} can never be used from here. {advice}")
    if not any(map(real.is_relative_to, whitelist.folders(context.project_id))):
        raise Refused(f"{path} is outside the folders that you may use. {advice}", Category.FILE, path)
    return Location(context, files.FILESYSTEM_ROOT, files.clean(str(real).lstrip("/")))
