"""The tar file of a backup. Links are stored as links, and never followed."""

import gzip
import os
import shutil
import stat
import tarfile
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from webapp.infra.errors import Invalid

MAX_DEPTH = 100
MAX_PATH_BYTES = 3000  # leaves room for the data folder's own path, below the kernel's limit


def pack(path: Path, single_files: list[Path], tree: Path) -> list[str]:
    """Write the archive, and return the skipped paths with reasons. One unreadable file must not stop a backup."""
    path.touch(0o600)
    with path.open("wb") as output:
        with tarfile.open(fileobj=output, mode="w:gz", compresslevel=3) as tar:
            for file in filter(Path.exists, single_files):
                with file.open("rb") as content:
                    tar.addfile(tar.gettarinfo(arcname=file.name, fileobj=content), content)
            skipped = list(_add_tree(tar, tree, path.parent)) if tree.exists() else []
        output.flush()
        os.fsync(output.fileno())
    return skipped


def _add_tree(tar: tarfile.TarFile, tree: Path, scratch: Path) -> Iterator[str]:
    real = tree.resolve()
    for folder, folders, files, descriptor in os.fwalk(real):
        folders.sort(reverse=True)  # git's refs before its objects, so that no ref names an object that was missed
        here = Path(tree.name, Path(folder).relative_to(real))
        if len(here.parts) > MAX_DEPTH or len(os.fsencode(here)) > MAX_PATH_BYTES:
            folders.clear()
            yield f"{str(here)!a}: nested too deeply"
            continue
        for name in (*files, *folders):
            try:
                _add(tar, tarfile.TarInfo(str(here / name)), name, descriptor, scratch)
            except FileNotFoundError:
                pass  # an agent has just deleted it
            except PermissionError as error:
                yield f"{str(here / name)!a}: {error.strerror}"


def _add(tar: tarfile.TarFile, entry: tarfile.TarInfo, name: str, folder: int, scratch: Path) -> None:
    info = os.stat(name, dir_fd=folder, follow_symlinks=False)
    entry.mode, entry.mtime = stat.S_IMODE(info.st_mode), int(info.st_mtime)
    if stat.S_ISDIR(info.st_mode):
        # Opening it reports an unreadable folder, which `os.fwalk` would skip silently.
        os.close(os.open(name, os.O_RDONLY | os.O_DIRECTORY, dir_fd=folder))
        entry.type = tarfile.DIRTYPE
        tar.addfile(entry)
    elif stat.S_ISLNK(info.st_mode):
        entry.type, entry.linkname = tarfile.SYMTYPE, os.readlink(name, dir_fd=folder)
        tar.addfile(entry)
    elif stat.S_ISREG(info.st_mode):
        descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
        # Copy the file first: tar records the size before the contents, and an agent may still be writing to it.
        with os.fdopen(descriptor, "rb") as source, tempfile.SpooledTemporaryFile(2**23, dir=str(scratch)) as snapshot:
            shutil.copyfileobj(source, snapshot)
            entry.size = snapshot.tell()
            snapshot.seek(0)
            tar.addfile(entry, snapshot)


def unpack(path: Path, folder: Path) -> None:
    try:
        with gzip.open(path) as stream, tarfile.open(fileobj=stream, mode="r|") as tar:
            for entry in tar:
                _extract(tar, entry, folder)
            stream.read()  # the checksum is at the very end
    except (tarfile.TarError, gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise Invalid(f"{path} is not a whole Crewhall backup: {error}.") from None


def _extract(tar: tarfile.TarFile, entry: tarfile.TarInfo, folder: Path) -> None:
    """Extract one entry safely. tarfile's own extraction filters are missing from the Python 3.11 in Debian 12."""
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
