"""The headers that limit what a browser lets a page do."""

from flask import Response

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data: blob:; object-src 'none'; base-uri 'none'; "
        "frame-ancestors 'none'; form-action 'self'"
    ),
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def add(response: Response) -> Response:
    """A header that the view has set wins."""
    response.headers.setdefault("X-Content-Type-Options", "nosniff")
    if response.content_type != "application/json":
        for name, value in HEADERS.items():
            response.headers.setdefault(name, value)
    return response
