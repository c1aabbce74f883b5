"""Hands a browser a file that a person or an agent made, so that it can run nothing as this site."""

import os
import posixpath
from typing import BinaryIO

from flask import Response, render_template, send_file

from webapp.core.files import suffix_of

# Only these are shown in place; whatever else is offered as a download.
IMAGES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
    ".svg": "image/svg+xml",
}
POLICY = "sandbox; default-src 'none'; style-src 'unsafe-inline'"
PAGE_HEADERS = {
    "Content-Security-Policy": (
        "sandbox allow-scripts allow-forms; default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval'; "
        "style-src 'unsafe-inline'; img-src data: blob:; media-src data: blob:; font-src data:; "
        "form-action 'none'; frame-ancestors 'self'"
    ),
    # For what that policy does not cover: WebRTC, and connections that a browser opens ahead of need.
    "Connection-Allowlist": "()",
    "X-DNS-Prefetch-Control": "off",
    "Referrer-Policy": "no-referrer",
}


def is_image(path: str) -> bool:
    return suffix_of(path) in IMAGES


def send_sandboxed_page(html: str, path: str) -> Response:
    """Lets an HTML file run its inline scripts and styles, without an origin or the network."""
    return Response(render_template("files/sandbox.html", html=html, path=path), headers=PAGE_HEADERS)


def send_untrusted(file: BinaryIO, path: str, *, download: bool = False) -> Response:
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    response = send_file(
        file,
        mimetype=IMAGES.get(suffix_of(path), "application/octet-stream"),
        as_attachment=download or not is_image(path),
        download_name=" ".join(posixpath.basename(path).splitlines()),
    )
    response.content_length = size
    response.headers["Content-Security-Policy"] = POLICY
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Cache-Control"] = "private, no-cache"
    return response
