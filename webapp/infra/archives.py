"""Writes zip files."""

import stat
import tempfile
import time
import zipfile
from collections.abc import Iterable
from typing import IO

from webapp.infra.process import threads


def zip_files(files: Iterable[tuple[str, bytes, int]]) -> IO[bytes]:
    """Zip (path, content, mode) triples into a rewound temporary file, which the caller must close."""
    result, now = tempfile.TemporaryFile(), time.gmtime()[:6]  # noqa: SIM115
    with zipfile.ZipFile(result, "w") as archive:
        for path, content, mode in files:
            member = zipfile.ZipInfo(path, now)
            member.external_attr = (stat.S_IFREG | mode) << 16
            threads.run(archive.writestr, member, content, zipfile.ZIP_DEFLATED)
    result.seek(0)
    return result
