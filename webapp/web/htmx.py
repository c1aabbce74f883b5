"""Answers that differ between a browser's own request and one that htmx makes."""

from flask import redirect
from htmx_flask import make_response, request
from werkzeug import Response


def redirect_page(url: str) -> Response:
    """Send the browser to a whole page, also when htmx asked for a part of one."""
    return make_response("", redirect=url) if request.htmx else redirect(url, 303)


def wants_partial() -> bool:
    """Boosted links come from htmx too, and they need the whole page. htmx-flask predates this header of htmx 4."""
    return request.headers.get("HX-Request-Type") == "partial"
