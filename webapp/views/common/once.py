"""Carries a new key or link across a redirect, so that it is shown once and a reload does not make another."""

from typing import Any
from urllib.parse import urlsplit

from flask import request, session
from werkzeug import Response

from webapp.infra import crypto
from webapp.web.htmx import redirect_page


def show_once(secret: Any, url: str) -> Response:
    session["once"] = [urlsplit(url).path, crypto.seal(secret)]
    return redirect_page(url)


def pop() -> Any:
    """What `show_once` left for this page, or None."""
    if session.get("once", [None])[0] != request.script_root + request.path:
        return None
    return crypto.unseal(session.pop("once")[1])
