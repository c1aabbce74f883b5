"""Files of a working folder. An agent may have put anything there, so nothing here follows a link out of it."""

import contextlib
import hashlib
import itertools
import os
import posixpath
import shutil
import stat
import time
from collections.abc import Collection, Iterable, Iterator
from io import BufferedReader
from typing import IO, BinaryIO, NamedTuple, cast

from webapp.core.files import quota, safe_paths
from webapp.core.files.quota import MB
from webapp.core.files.safe_paths import FILESYSTEM_ROOT, Root, clean
from webapp.infra.db.columns import new_id, storable
from webapp.infra.errors import Forbidden, Invalid, NotFound, TooLarge
from webapp.infra.process import threads
from webapp.infra.text.i18n import _

RESULTS_FOLDER = ".results"  # where tools' results go that are too long for a model
DEPENDENCY_FOLDERS = frozenset({".git", "node_modules", ".venv", "venv", "__pycache__", ".next", ".cache"})


class Entry(NamedTuple):
    path: str  # relative to the root, with forward slashes
    is_folder: bool
    size: int
    modified_at: int
    executable: bool

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)


def suffix_of(path: str) -> str:
    return posixpath.splitext(path)[1].lower()


def numbered_paths(path: str) -> Iterator[str]:
    """`report.pdf`, `report-2.pdf`, and so on: the paths to try until one is free."""
    stem, suffix = posixpath.splitext(path)
    yield path
    yield from (f"{stem}-{number}{suffix}" for number in itertools.count(2))


def digest(root: Root, path: str) -> bytes:
    with open_file(root, path) as file:
        return threads.run(lambda: hashlib.file_digest(cast("BufferedReader", file), "sha256").digest())


def open_file(root: Root, path: str) -> BinaryIO:
    """Opens an ordinary file for reading."""
    with safe_paths.open_parent(root, path) as (folder, name):
        return _open_regular_file(os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder), path, "rb")


def read(root: Root, path: str, limit: int = 64 * MB) -> bytes:
    with open_file(root, path) as file:
        if (size := os.fstat(file.fileno()).st_size) > limit:
            raise TooLarge(_("%(path)s is larger than %(size)s MB.", path=path, size=format(limit / MB, ".3g")))
        return file.read(size)


def write(root: Root, path: str, content: bytes | Iterable[bytes]) -> None:
    """Replace a file atomically, creating its parent folders."""
    with safe_paths.open_parent(root, path, create=True) as (folder, name):
        if name == ".":
            raise IsADirectoryError
        temporary = f".draft-{new_id()}"
        try:
            with os.fdopen(
                os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o644, dir_fd=folder), "wb"
            ) as file:
                for chunk in [content] if isinstance(content, bytes) else content:
                    quota.reserve(root, len(chunk))
                    file.write(chunk)
                with contextlib.suppress(FileNotFoundError):
                    old_mode = os.stat(name, dir_fd=folder, follow_symlinks=False).st_mode
                    os.fchmod(file.fileno(), old_mode & 0o755 | 0o600)
            os.replace(temporary, name, src_dir_fd=folder, dst_dir_fd=folder)
        finally:
            with contextlib.suppress(FileNotFoundError):
                os.unlink(temporary, dir_fd=folder)


def chunks(file: IO[bytes]) -> Iterator[bytes]:
    while chunk := file.read(MB):
        yield chunk
        time.sleep(0)  # lets other greenlets run


def append(root: Root, path: str, content: bytes) -> None:
    quota.reserve(root, len(content))
    flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW | os.O_NONBLOCK
    with (
        safe_paths.open_parent(root, path, create=True) as (folder, name),
        _open_regular_file(os.open(name, flags, 0o644, dir_fd=folder), path, "ab") as file,
    ):
        file.write(content)


def make_folder(root: Root, path: str) -> None:
    with safe_paths.open_folder(root, path, create=True):
        pass


def move(root: Root, path: str, new_root: Root, new_path: str) -> None:
    with open_file(root, path) as file:
        if root != new_root or root == FILESYSTEM_ROOT:  # a rename may fail across file systems
            write(new_root, new_path, chunks(file))
            if (root, path) != (new_root, new_path):
                delete(root, path)
            return
    with (
        safe_paths.open_parent(root, path) as (folder, name),
        safe_paths.open_parent(root, new_path, create=True) as (new_folder, new_name),
    ):
        os.replace(name, new_name, src_dir_fd=folder, dst_dir_fd=new_folder)


def delete(root: Root, path: str, *, folders: bool = False) -> None:
    """Deletes a file, or a link itself. With `folders`, also a folder and all that it holds."""
    with safe_paths.open_link_parent(root, path) as (folder, name):
        if not name:
            raise IsADirectoryError
        if not stat.S_ISDIR(os.stat(name, dir_fd=folder, follow_symlinks=False).st_mode):
            os.unlink(name, dir_fd=folder)
        elif folders:
            threads.run(shutil.rmtree, name, dir_fd=folder)
        else:
            raise IsADirectoryError


def find(root: Root, path: str) -> Entry | None:
    """The file or folder at this path, if there is one."""
    with contextlib.suppress(NotFound), safe_paths.open_parent(root, path) as (folder, name):
        return _entry(clean(path), os.stat(name, dir_fd=folder, follow_symlinks=False))
    return None


def list_folder(root: Root, path: str = "") -> list[Entry]:
    """What a folder holds, sorted by name, without links, pipes and sockets."""
    parent = clean(path)
    if not parent and not safe_paths.path_of(root).exists():
        return []
    with safe_paths.open_folder(root, path) as folder:
        found = (_entry(posixpath.join(parent, name), info) for name, info in safe_paths.scan(folder))
        return sorted(entry for entry in found if entry)


def walk(root: Root, path: str = "", skip: Collection[str] = ()) -> Iterator[Entry]:
    """Every ordinary file below a folder, without entering the folders that `skip` names."""
    for entry in list_folder(root, path):
        if not entry.is_folder:
            yield entry
        elif entry.name not in skip:
            with contextlib.suppress(NotFound, Forbidden, Invalid):  # it changed meanwhile, or lies too deep
                yield from walk(root, entry.path, skip)


def _entry(path: str, info: os.stat_result) -> Entry | None:
    is_folder = stat.S_ISDIR(info.st_mode)
    if storable(path) != path or not (is_folder or stat.S_ISREG(info.st_mode)):
        return None
    size = 0 if is_folder else info.st_size
    return Entry(path, is_folder, size, info.st_mtime_ns // 1000, bool(info.st_mode & stat.S_IXUSR))


def _open_regular_file(descriptor: int, path: str, mode: str) -> BinaryIO:
    kind = os.fstat(descriptor).st_mode
    if stat.S_ISREG(kind):
        return os.fdopen(descriptor, mode)  # type: ignore[return-value]
    os.close(descriptor)
    raise IsADirectoryError if stat.S_ISDIR(kind) else Invalid(_("%(path)s is not an ordinary file.", path=path))
