"""The tar file of a backup. Links are stored as links, and never followed."""

import contextlib
import gzip
import os
import shutil
import stat
import tarfile
import tempfile
import zlib
from pathlib import Path

from webapp.core.errors import Invalid


def pack(path: Path, single_files: list[Path], tree: Path) -> None:
    path.touch(0o600)
    with path.open("wb") as output:
        with tarfile.open(fileobj=output, mode="w:gz", compresslevel=3) as tar:
            for file in filter(Path.exists, single_files):
                with file.open("rb") as content:
                    tar.addfile(tar.gettarinfo(arcname=file.name, fileobj=content), content)
            if tree.exists():
                _add_tree(tar, tree, path.parent)
        output.flush()
        os.fsync(output.fileno())


def _add_tree(tar: tarfile.TarFile, tree: Path, scratch: Path) -> None:
    real = tree.resolve()
    for folder, folders, files, descriptor in os.fwalk(real, onerror=_raise_unless_gone):
        folders.sort(reverse=True)  # git's refs before its objects, so that no ref names an object that was missed
        for name in (*files, *folders):
            entry = tarfile.TarInfo(str(Path(tree.name, Path(folder).relative_to(real), name)))
            with contextlib.suppress(FileNotFoundError):  # an agent has just deleted it
                _add(tar, entry, name, descriptor, scratch)


def _raise_unless_gone(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError):
        raise error


def _add(tar: tarfile.TarFile, entry: tarfile.TarInfo, name: str, folder: int, scratch: Path) -> None:
    facts = os.stat(name, dir_fd=folder, follow_symlinks=False)
    entry.mode, entry.mtime = stat.S_IMODE(facts.st_mode), int(facts.st_mtime)
    if stat.S_ISDIR(facts.st_mode):
        entry.type = tarfile.DIRTYPE
        tar.addfile(entry)
    elif stat.S_ISLNK(facts.st_mode):
        entry.type, entry.linkname = tarfile.SYMTYPE, os.readlink(name, dir_fd=folder)
        tar.addfile(entry)
    elif stat.S_ISREG(facts.st_mode):
        descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
        # A tar states a file's size before its contents, and an agent may be writing this one.
        with os.fdopen(descriptor, "rb") as moving, tempfile.SpooledTemporaryFile(2**23, dir=scratch) as still:
            shutil.copyfileobj(moving, still)
            entry.size = still.tell()
            still.seek(0)
            tar.addfile(entry, still)


def unpack(path: Path, folder: Path) -> None:
    try:
        with gzip.open(path) as stream, tarfile.open(fileobj=stream, mode="r|") as tar:
            for entry in tar:
                _extract(tar, entry, folder)
            stream.read()  # the checksum is at the very end
    except (tarfile.TarError, gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise Invalid(f"{path} is not a whole Crewhall backup: {error}.") from None


def _extract(tar: tarfile.TarFile, entry: tarfile.TarInfo, folder: Path) -> None:
    """By hand, since tarfile's safe filters are missing from the Python 3.11 that Debian 12 ships."""
    target = folder / entry.name
    if not target.resolve().is_relative_to(folder) or (entry.issym() and target.resolve().parent == folder):
        raise tarfile.TarError(f"{entry.name!r} leads out of the data folder")
    target.parent.mkdir(parents=True, exist_ok=True)
    if entry.isdir():
        target.mkdir(exist_ok=True)
    elif entry.issym():
        target.symlink_to(entry.linkname)
    elif entry.isfile() and (content := tar.extractfile(entry)):
        with target.open("wb") as output:
            shutil.copyfileobj(content, output)
        target.chmod(entry.mode & 0o777)
        os.utime(target, (entry.mtime, entry.mtime))
