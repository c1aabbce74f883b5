"""Files of a working folder. An agent may have put anything there, so nothing here follows a link out of it.

A path is resolved first, and then opened one name at a time with links refused: a link that is swapped in
between the two steps gives an error.
"""

import contextlib
import errno
import os
import posixpath
import shutil
import stat
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import BinaryIO, NamedTuple

from webapp.core.columns import new_id, storable
from webapp.core.config import settings
from webapp.core.errors import Forbidden, Invalid, NotFound, Problem, TooLarge
from webapp.core.i18n import _
from webapp.core.scopes import Scope

MB = 1024 * 1024
DEPENDENCY_FOLDERS = frozenset({".git", "node_modules", ".venv", "venv", "__pycache__", ".next", ".cache"})
_MAX_DEPTH = 64
_BLOCK = 4096
_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW

MACHINE = Path("/")  # a root with no outside, below which no link at all is followed
Root = Scope | Path  # a working folder, or any other folder that must not be left


class Entry(NamedTuple):
    path: str  # relative to the root, with forward slashes
    is_folder: bool
    size: int
    modified_at: int
    executable: bool

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)


def clean(path: str) -> str:
    """The plain form of a relative path; "" is the root."""
    plain = posixpath.normpath(path)
    if storable(path) != path or plain.count("/") >= _MAX_DEPTH:
        raise Invalid(_("That is not a usable file name."))
    if plain.startswith("/") or plain.partition("/")[0] == "..":
        raise _outside(path)
    return "" if plain == "." else plain


def open_file(root: Root, path: str) -> BinaryIO:
    """Opens an ordinary file for reading."""
    with _parent(root, path) as (folder, name):
        return _ordinary(os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder), path, "rb")


def read(root: Root, path: str, limit: int = 64 * MB) -> bytes:
    with open_file(root, path) as file:
        if (size := os.fstat(file.fileno()).st_size) > limit:
            raise TooLarge(_("%(path)s is larger than %(size)s MB.", path=path, size=f"{limit / MB:.3g}"))
        return file.read(size)


def write(root: Root, path: str, content: bytes | Iterable[bytes]) -> None:
    """Replaces a file whole or not at all, and makes the folders above it."""
    with _parent(root, path, create=True) as (folder, name):
        if name == ".":
            raise IsADirectoryError
        draft = f".draft-{new_id()}"
        try:
            with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o644, dir_fd=folder), "wb") as file:
                for piece in [content] if isinstance(content, bytes) else content:
                    _reserve(root, len(piece))
                    file.write(piece)
                with contextlib.suppress(FileNotFoundError):
                    old_mode = os.stat(name, dir_fd=folder, follow_symlinks=False).st_mode
                    os.fchmod(file.fileno(), old_mode & 0o755 | 0o600)
            os.replace(draft, name, src_dir_fd=folder, dst_dir_fd=folder)
        finally:
            with contextlib.suppress(FileNotFoundError):
                os.unlink(draft, dir_fd=folder)


def pieces(file: BinaryIO) -> Iterator[bytes]:
    while piece := file.read(MB):
        yield piece
        time.sleep(0)  # lets other greenlets run


def append(root: Root, path: str, content: bytes) -> None:
    _reserve(root, len(content))
    flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW | os.O_NONBLOCK
    with (
        _parent(root, path, create=True) as (folder, name),
        _ordinary(os.open(name, flags, 0o644, dir_fd=folder), path, "ab") as file,
    ):
        file.write(content)


def make_folder(root: Root, path: str) -> None:
    with _folder(root, path, create=True):
        pass


def move(root: Root, path: str, new_root: Root, new_path: str) -> None:
    with open_file(root, path) as file:
        if root != new_root or root == MACHINE:  # these may lie on different disks
            write(new_root, new_path, pieces(file))
            if (root, path) != (new_root, new_path):
                delete(root, path)
            return
    with _parent(root, path) as (folder, name), _parent(root, new_path, create=True) as (new_folder, new_name):
        os.replace(name, new_name, src_dir_fd=folder, dst_dir_fd=new_folder)


def delete(root: Root, path: str, *, folders: bool = False) -> None:
    """Deletes a file, or a link itself. With `folders`, also a folder and all that it holds."""
    with _beside(root, path) as (folder, name):
        if not name:
            raise IsADirectoryError
        if not stat.S_ISDIR(os.stat(name, dir_fd=folder, follow_symlinks=False).st_mode):
            os.unlink(name, dir_fd=folder)
        elif folders:
            shutil.rmtree(name, dir_fd=folder)
        else:
            raise IsADirectoryError


@contextlib.contextmanager
def linked(root: Root, targets: Mapping[str, str]) -> Iterator[None]:
    """Puts a link at each of these paths where no file is, and takes the links and their new folders away again."""
    above = {str(parent) for path in targets for parent in Path(path).parents[:-1]}
    new_folders = []
    try:
        for path in sorted(above):
            with contextlib.suppress(Problem), _beside(root, path) as (folder, name):
                os.mkdir(name, dir_fd=folder)
                new_folders.append(path)
        for path, target in targets.items():
            _remove_link(root, path)
            with contextlib.suppress(Problem), _beside(root, path) as (folder, name):
                os.symlink(target, name, dir_fd=folder)
        yield
    finally:
        for path in targets:
            _remove_link(root, path)
        for path in reversed(new_folders):
            with contextlib.suppress(Problem), _beside(root, path) as (folder, name):
                os.rmdir(name, dir_fd=folder)


def _remove_link(root: Root, path: str) -> None:
    with contextlib.suppress(Problem), _beside(root, path) as (folder, name):
        os.readlink(name, dir_fd=folder)  # fails for anything else
        os.unlink(name, dir_fd=folder)


def find(root: Root, path: str) -> Entry | None:
    """The file or folder at this path, if there is one."""
    with contextlib.suppress(NotFound), _parent(root, path) as (folder, name):
        return _entry(clean(path), os.stat(name, dir_fd=folder, follow_symlinks=False))
    return None


def listing(root: Root, path: str = "") -> list[Entry]:
    """What a folder holds, sorted by name, without links, pipes and sockets."""
    above = clean(path)
    if not above and not _path_of(root).exists():
        return []
    with _folder(root, path) as folder:
        found = (_entry(posixpath.join(above, name), details) for name, details in _scan(folder))
        return sorted(entry for entry in found if entry)


def walk(root: Root, path: str = "", skip: Collection[str] = ()) -> Iterator[Entry]:
    """Every ordinary file below a folder, without entering the folders that `skip` names."""
    for entry in listing(root, path):
        if not entry.is_folder:
            yield entry
        elif entry.name not in skip:
            with contextlib.suppress(NotFound, Forbidden, Invalid):  # it changed meanwhile, or lies too deep
                yield from walk(root, entry.path, skip)


def disk_used(*folders: Path) -> int:
    """Bytes, counting at least a block for each name, so that countless empty files reach the limit too."""
    total, waiting = 0, list(map(str, folders))
    while waiting:
        above = waiting.pop()
        with contextlib.suppress(OSError):
            for name, details in _scan(above):
                total += max(details.st_size, _BLOCK)
                if stat.S_ISDIR(details.st_mode):
                    waiting.append(f"{above}/{name}")
        time.sleep(0)  # lets other greenlets run
    return total


def disk_limit() -> int:
    return settings().max_workspace_mb * MB


def disk_full() -> TooLarge:
    return TooLarge(
        _("The files here have reached their limit of %(size)s MB. Delete some first.", size=disk_limit() // MB)
    )


# Measuring a big folder is slow, so each process adds its own writes to a recent measure.
_recent: dict[tuple[Path, int], int] = {}
_RECENT_SECONDS = 10


def _reserve(root: Root, size: int) -> None:
    if not isinstance(root, Scope):
        return
    key = (root.folder, int(time.monotonic() / _RECENT_SECONDS))
    if len(_recent) > 1000:
        _recent.clear()
    if key not in _recent or _recent[key] + size > disk_limit():
        _recent[key] = disk_used(root.folder)
    if _recent[key] + size > disk_limit():
        raise disk_full()
    _recent[key] += max(size, _BLOCK)


def _path_of(root: Root) -> Path:
    return root.folder if isinstance(root, Scope) else root


def _resolve(root: Root, path: str) -> tuple[Path, tuple[str, ...]]:
    if root == MACHINE:
        return MACHINE, Path(clean(path)).parts
    top = Path(os.path.realpath(_path_of(root)))
    target = Path(os.path.realpath(top / clean(path)))
    if not target.is_relative_to(top):
        raise _outside(path)
    return top, target.parts[len(top.parts) :]


@contextlib.contextmanager
def _descend(top: Path, names: Iterable[str], create: bool) -> Iterator[int]:
    if create:
        top.mkdir(parents=True, exist_ok=True)
    folder = os.open(top, _FOLDER)
    try:
        for name in names:
            if create:
                with contextlib.suppress(FileExistsError):
                    os.mkdir(name, dir_fd=folder)
            above, folder = folder, os.open(name, _FOLDER, dir_fd=folder)
            os.close(above)
        yield folder
    finally:
        os.close(folder)


@contextlib.contextmanager
def _folder(root: Root, path: str, create: bool = False) -> Iterator[int]:
    with _explained(path), _descend(*_resolve(root, path), create) as folder:
        yield folder


@contextlib.contextmanager
def _parent(root: Root, path: str, create: bool = False) -> Iterator[tuple[int, str]]:
    with _explained(path):
        top, names = _resolve(root, path)
        with _descend(top, names[:-1], create) as folder:
            yield folder, names[-1] if names else "."


@contextlib.contextmanager
def _beside(root: Root, path: str) -> Iterator[tuple[int, str]]:
    """As `_parent`, for a link itself rather than what it points to."""
    above, name = posixpath.split(clean(path))
    with _explained(path), _descend(*_resolve(root, above), create=False) as folder:
        yield folder, name


def _scan(folder: int | str) -> Iterator[tuple[str, os.stat_result]]:
    with os.scandir(folder) as children:
        for child in children:
            with contextlib.suppress(FileNotFoundError):
                yield child.name, child.stat(follow_symlinks=False)


def _entry(path: str, details: os.stat_result) -> Entry | None:
    is_folder = stat.S_ISDIR(details.st_mode)
    if storable(path) != path or not (is_folder or stat.S_ISREG(details.st_mode)):
        return None
    size = 0 if is_folder else details.st_size
    return Entry(path, is_folder, size, details.st_mtime_ns // 1000, bool(details.st_mode & stat.S_IXUSR))


def _ordinary(descriptor: int, path: str, mode: str) -> BinaryIO:
    kind = os.fstat(descriptor).st_mode
    if stat.S_ISREG(kind):
        return os.fdopen(descriptor, mode)  # type: ignore[return-value]
    os.close(descriptor)
    raise IsADirectoryError if stat.S_ISDIR(kind) else Invalid(_("%(path)s is not an ordinary file.", path=path))


def _outside(path: str) -> Forbidden:
    return Forbidden(_("%(path)s leads outside the folder.", path=path))


@contextlib.contextmanager
def _explained(path: str) -> Iterator[None]:
    """Says what the system refused, without naming a path of the server."""
    try:
        yield
    except FileNotFoundError:
        raise NotFound(_("There is no file or folder named %(path)s.", path=path)) from None
    except IsADirectoryError:
        raise Invalid(_("%(path)s is a folder, not a file.", path=path or ".")) from None
    except NotADirectoryError:
        raise Invalid(_("%(path)s needs a folder where there is a file.", path=path)) from None
    except OSError as error:
        if error.errno == errno.ELOOP:
            raise _outside(path) from None
        raise Invalid(_("Cannot use %(path)s: %(reason)s.", path=path, reason=error.strerror)) from None
