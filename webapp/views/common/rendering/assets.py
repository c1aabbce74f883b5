"""Static files: compressed, and cached for a year under an address that changes with their content."""

import gzip
import mimetypes
import zlib
from functools import lru_cache
from pathlib import Path
from typing import Any

from flask import Flask, Response, abort, current_app, request
from werkzeug.security import safe_join

COMPRESSIBLE = (".css", ".js", ".svg")


@lru_cache(maxsize=64)
def _packed(path: Path, _modified: float) -> bytes:
    return gzip.compress(path.read_bytes(), mtime=0)


def _gzipped(filename: str) -> bytes:
    path = Path(safe_join(str(current_app.static_folder), filename) or abort(404))
    return _packed(path, path.stat().st_mtime)


def _add_version(endpoint: str, values: dict[str, Any]) -> None:
    if endpoint == "static":
        values["v"] = f"{zlib.crc32(_gzipped(values['filename'])):x}"


def _serve(filename: str) -> Response:
    response = current_app.send_static_file(filename)
    if response.status_code == 200 and filename.endswith(COMPRESSIBLE) and request.accept_encodings["gzip"]:
        response.close()
        response = Response(_gzipped(filename), mimetype=mimetypes.guess_type(filename)[0])
        response.content_encoding = "gzip"
    response.vary.add("Accept-Encoding")
    response.headers["Cache-Control"] = "public, max-age=31536000, immutable"
    return response


def init_app(app: Flask) -> None:
    app.url_defaults(_add_version)
    app.view_functions["static"] = _serve
