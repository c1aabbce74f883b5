"""Static files: compressed, and cached for a year under an address that changes with their content.

A browser does not pass a module's `?v=` on to its imports, and the CSP rules out an inline import map. So the version
is added to each import as the module is served. All modules share one version, which gives each of them exactly one
address and lets a change to an imported module reach those that import it.
"""

import gzip
import mimetypes
import os
import re
import zlib
from functools import lru_cache
from pathlib import Path
from typing import Any

from flask import Flask, Response, abort, current_app, g, request
from werkzeug.security import safe_join

from webapp.infra.process import threads

COMPRESSIBLE = (".css", ".js", ".svg")
MODULE_FOLDER = "js/"
# Matches up to the closing quote in `from "./a.js"`, `import "./a.js"`, `import("./a.js")` and a worker's
# `new URL("./a.js", ...)`. A vendored library has its version in the name of its folder.
RELATIVE_IMPORT = re.compile(rb"""\b(?:from|import|URL)\s*\(?\s*["'](?![./]+vendor/)\.\.?/[^"']+\.js(?=["'])""")
# A worker obeys the policy of its own script, not that of the page. Ours read untrusted text, and need no network.
WORKER_POLICY = "default-src 'none'; script-src 'self'"


def _path(filename: str) -> str:
    return safe_join(str(current_app.static_folder), filename) or abort(404)


@lru_cache(maxsize=64)
def _checksum(files: tuple[tuple[str, float], ...]) -> str:
    """`files` holds paths and modification times. The times are there to invalidate the cache."""
    return f"{zlib.crc32(b''.join(Path(path).read_bytes() for path, _modified in files)):x}"


def _version_of(*paths: str) -> str:
    return _checksum(tuple((path, Path(path).stat().st_mtime) for path in paths))


def _modules_version() -> str:
    if "modules_version" not in g:
        tree = os.walk(_path(MODULE_FOLDER))
        paths = [f"{folder}/{name}" for folder, _subfolders, names in tree for name in names if name.endswith(".js")]
        g.modules_version = _version_of(*sorted(paths))
    return g.modules_version


def _add_version(endpoint: str, values: dict[str, Any]) -> None:
    if endpoint == "static":
        filename = values["filename"]
        values["v"] = _modules_version() if filename.startswith(MODULE_FOLDER) else _version_of(_path(filename))


@lru_cache(maxsize=64)
def _compress(content: bytes) -> bytes:
    return threads.run(gzip.compress, content, mtime=0)


def _text_response(filename: str) -> Response:
    content, mimetype = Path(_path(filename)).read_bytes(), mimetypes.guess_type(filename)[0]
    if filename.startswith(MODULE_FOLDER):
        content = RELATIVE_IMPORT.sub(rb"\g<0>?v=" + _modules_version().encode(), content)
    if not request.accept_encodings["gzip"]:
        return Response(content, mimetype=mimetype)
    return Response(_compress(content), mimetype=mimetype, headers={"Content-Encoding": "gzip"})


def _serve(filename: str) -> Response:
    response = current_app.send_static_file(filename)
    should_compress = (
        response.status_code == 200 and filename.endswith(COMPRESSIBLE) and request.accept_encodings["gzip"]
    )
    if should_compress or filename.startswith(MODULE_FOLDER):
        response.close()
        response = _text_response(filename)
    if filename.endswith(".js"):
        response.mimetype = "text/javascript"  # a module must have this type, and the system's table may differ
        response.headers["Content-Security-Policy"] = WORKER_POLICY
    response.vary.add("Accept-Encoding")
    response.headers["Cache-Control"] = "public, max-age=31536000, immutable"
    return response


def init_app(app: Flask) -> None:
    app.url_defaults(_add_version)
    app.view_functions["static"] = _serve
