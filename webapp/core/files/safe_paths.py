"""Opens paths without escaping their root folder.

A path is resolved first, and then opened one name at a time with links refused: a link that is swapped in
between the two steps gives an error.
"""

import contextlib
import errno
import os
import posixpath
from collections.abc import Iterable, Iterator
from pathlib import Path

from webapp.core.files.scopes import Scope
from webapp.infra.db.columns import storable
from webapp.infra.errors import Forbidden, Invalid, NotFound
from webapp.infra.text.i18n import _

_MAX_DEPTH = 64
_FOLDER_FLAGS = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
FILESYSTEM_ROOT = Path("/")  # nothing is outside this root, so no symlink below it is followed at all
Root = Scope | Path  # a working folder, or any other folder that must not be left


def clean(path: str) -> str:
    """Normalize a relative path. The root itself is the empty string."""
    normalized = posixpath.normpath(path)
    if storable(path) != path or normalized.count("/") >= _MAX_DEPTH:
        raise Invalid(_("That is not a usable file name."))
    if normalized.startswith("/") or normalized.partition("/")[0] == "..":
        raise _outside_error(path)
    return "" if normalized == "." else normalized


@contextlib.contextmanager
def open_folder(root: Root, path: str, create: bool = False) -> Iterator[int]:
    with _translate_os_errors(path), _descend(*_resolve(root, path), create) as folder:
        yield folder


@contextlib.contextmanager
def open_parent(root: Root, path: str, create: bool = False) -> Iterator[tuple[int, str]]:
    with _translate_os_errors(path):
        top, names = _resolve(root, path)
        with _descend(top, names[:-1], create) as folder:
            yield folder, names[-1] if names else "."


@contextlib.contextmanager
def open_link_parent(root: Root, path: str) -> Iterator[tuple[int, str]]:
    """Like `open_parent`, but a final symlink is not resolved."""
    parent, name = posixpath.split(clean(path))
    with _translate_os_errors(path), _descend(*_resolve(root, parent), create=False) as folder:
        yield folder, name


def path_of(root: Root) -> Path:
    return root.folder if isinstance(root, Scope) else root


def _resolve(root: Root, path: str) -> tuple[Path, tuple[str, ...]]:
    if root == FILESYSTEM_ROOT:
        return FILESYSTEM_ROOT, Path(clean(path)).parts
    top = Path(os.path.realpath(path_of(root)))
    target = Path(os.path.realpath(top / clean(path)))
    if not target.is_relative_to(top):
        raise _outside_error(path)
    return top, target.parts[len(top.parts) :]


@contextlib.contextmanager
def _descend(top: Path, names: Iterable[str], create: bool) -> Iterator[int]:
    if create:
        top.mkdir(parents=True, exist_ok=True)
    folder = os.open(top, _FOLDER_FLAGS)
    try:
        for name in names:
            if create:
                with contextlib.suppress(FileExistsError):
                    os.mkdir(name, dir_fd=folder)
            parent, folder = folder, os.open(name, _FOLDER_FLAGS, dir_fd=folder)
            os.close(parent)
        yield folder
    finally:
        os.close(folder)


def _outside_error(path: str) -> Forbidden:
    return Forbidden(_("%(path)s leads outside the folder.", path=path))


@contextlib.contextmanager
def _translate_os_errors(path: str) -> Iterator[None]:
    """Turn OS errors into user-facing ones that do not reveal the server's paths."""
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
            raise _outside_error(path) from None
        raise Invalid(_("Cannot use %(path)s: %(reason)s.", path=path, reason=error.strerror)) from None


def scan(folder: int | str) -> Iterator[tuple[str, os.stat_result]]:
    with os.scandir(folder) as children:
        for child in children:
            with contextlib.suppress(FileNotFoundError):
                yield child.name, child.stat(follow_symlinks=False)
