"""Files that people add to a working folder."""

import contextlib
import posixpath
from collections.abc import Iterator
from pathlib import PureWindowsPath

from flask import request

from webapp.core import files
from webapp.core.files.scopes import Scope
from webapp.infra.errors import TooLarge
from webapp.infra.text.i18n import _

FOLDER = "uploads"
MAX_FILES = 20


@contextlib.contextmanager
def stored(scope: Scope, folder: str) -> Iterator[list[str]]:
    """Saves the request's files under names that are free, and takes them back if what follows fails."""
    sent = [upload for upload in request.files.getlist("files") if upload.filename]
    if len(sent) > MAX_FILES:
        raise TooLarge(_("Add at most %(count)s files at a time.", count=MAX_FILES))
    paths: list[str] = []
    try:
        for upload in sent:
            path = _free_path(scope, folder, upload.filename or "")
            files.write(scope, path, files.chunks(upload.stream))
            paths.append(path)
        yield paths
    except Exception:
        for path in paths:
            files.delete(scope, path)
        raise


def _free_path(scope: Scope, folder: str, filename: str) -> str:
    name = " ".join(PureWindowsPath(filename).name.split())  # which splits at both kinds of slash
    paths = files.numbered_paths(posixpath.join(folder, name if name.strip(".") else "file"))
    return files.clean(next(path for path in paths if not files.find(scope, path)))
