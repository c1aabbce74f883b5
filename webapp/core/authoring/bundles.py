"""A file tree for import or export: a zip, a folder on disk, or an upload. Nothing is unpacked to disk."""

import contextlib
import os
import posixpath
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO

from webapp.core import files
from webapp.core.agents import paths
from webapp.infra import archives
from webapp.infra.errors import Invalid, TooLarge
from webapp.infra.text.i18n import _

MAX_ENTRIES = 20_000
MAX_BYTES = 200_000_000

_IGNORED_NAMES = {"__MACOSX", ".DS_Store", "Thumbs.db", ".git", "__pycache__"}
_MAX_LINK_BYTES = 1_000


@dataclass(slots=True)
class Bundle:
    name: str = ""  # of the folder that its paths start in
    only: str = ""  # look for agents below this path alone
    sizes: dict[str, int] = field(default_factory=dict)
    links: dict[str, str] = field(default_factory=dict)  # where each leads, as a path in the bundle
    _readers: dict[str, Callable[[], bytes]] = field(default_factory=dict)
    _bytes_read: int = 0

    def add(self, path: str, size: int, reader: Callable[[], bytes]) -> None:
        if relative := self._accept_path(path):
            self.sizes[relative], self._readers[relative] = size, reader

    def link(self, path: str, target: str) -> None:
        if relative := self._accept_path(path):
            self.links[relative] = posixpath.normpath(posixpath.join(posixpath.dirname(relative), target))

    def read(self, path: str) -> bytes:
        """Read a file. Links can repeat one file many times, so the size limit also applies to the total read."""
        self._bytes_read += self.sizes[path]
        if self._bytes_read > MAX_BYTES:
            raise _too_large_error()
        return self._readers[path]()

    def _accept_path(self, path: str) -> str | None:
        parts = paths.split_path(path)
        if len(self.sizes) + len(self.links) >= MAX_ENTRIES:
            raise _too_large_error()
        return None if _IGNORED_NAMES.intersection(parts) else "/".join(parts)


def from_uploads(uploads: list[tuple[str, IO[bytes]]]) -> Bundle:
    """One zip, or loose files with the paths that a browser gives to those of a chosen folder."""
    if len(uploads) == 1 and uploads[0][0].lower().endswith(".zip"):
        return _from_zip(*uploads[0])
    bundle = Bundle()
    for path, stream in uploads:
        bundle.add(path, stream.seek(0, os.SEEK_END), partial(_read_all, stream))
    return bundle


@contextlib.contextmanager
def from_disk(path: Path) -> Iterator[Bundle]:
    path = path.resolve()
    if path.name.lower() == paths.MAIN.lower():
        path = path.parent
    if path.is_dir():
        yield _from_folder(path)
        return
    with files.open_file(path.parent, path.name) as stream:
        yield from_uploads([(path.name, stream)])


def to_zip(tree: Iterable[tuple[str, bytes]]) -> IO[bytes]:
    return archives.zip_files((path, content, mode_of(content)) for path, content in tree)


def mode_of(content: bytes) -> int:
    return 0o755 if content.startswith(b"#!") else 0o644


def _from_folder(folder: Path) -> Bundle:
    # An agent's shared skills and bootstrap files lie beside the `agents` folder that holds it.
    root = next((above.parent for above in (folder, folder.parent) if above.name == "agents"), folder)
    bundle = Bundle(root.name, "" if root == folder else folder.relative_to(root).as_posix())
    pending = [root] if root == folder else [folder, root / "skills", root / "knowledge", *root.glob("*.md")]
    while pending:
        path = pending.pop()
        relative = path.relative_to(root).as_posix()
        try:
            if path.is_symlink():
                bundle.link(relative, os.path.relpath(os.path.realpath(path), path.parent))
            elif path.is_file():
                bundle.add(relative, path.stat().st_size, partial(files.read, root, relative))
            elif path.is_dir() and path.name not in _IGNORED_NAMES:
                pending += path.iterdir()
        except OSError as error:
            raise Invalid(_("Cannot use %(path)s: %(reason)s.", path=relative, reason=error.strerror)) from None
    return bundle


def _from_zip(name: str, stream: IO[bytes]) -> Bundle:
    bundle = Bundle(posixpath.basename(name)[: -len(".zip")])
    with _translate_zip_errors():
        archive = zipfile.ZipFile(stream, metadata_encoding="utf-8")
    entries = [entry for entry in archive.infolist() if not entry.filename.endswith(("/", "\\"))]
    if len(entries) > MAX_ENTRIES or sum(entry.file_size for entry in entries) > MAX_BYTES:
        raise _too_large_error()
    for entry in entries:
        # zipfile bounds its memory use only for these two compression methods, so others could be zip bombs.
        if entry.flag_bits & 1 or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Invalid(_("This zip has a password or an unusual compression. Make an ordinary zip of the folder."))
        if stat.S_ISLNK(entry.external_attr >> 16) and entry.file_size < _MAX_LINK_BYTES:
            bundle.link(entry.filename, _read_member(archive, entry).decode(errors="replace"))
        else:
            bundle.add(entry.filename, entry.file_size, partial(_read_member, archive, entry))
    return bundle


def _read_member(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    with _translate_zip_errors(), archive.open(entry) as stream:
        return stream.read(entry.file_size)


def _read_all(stream: IO[bytes]) -> bytes:
    stream.seek(0)
    return stream.read()


@contextlib.contextmanager
def _translate_zip_errors() -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError:
        raise Invalid(_("The names in this zip are not UTF-8. Unpack it, and import the folder instead.")) from None
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OSError, ValueError, OverflowError):
        raise Invalid(_("This file is not a zip, or it is damaged. Make the zip again.")) from None


def _too_large_error() -> TooLarge:
    return TooLarge(
        _("An import can hold %(files)s files and %(size)s MB at most.", files=MAX_ENTRIES, size=MAX_BYTES // 10**6)
    )
