"""The rules against cross-site request forgery, for routes that take the sign-in cookie."""

from urllib.parse import urlsplit

from flask import Flask, current_app, request
from flask_wtf import CSRFProtect

from webapp.core.accounts import installation
from webapp.infra.errors import Forbidden, Invalid
from webapp.infra.text.i18n import _
from webapp.web.guards import View

SAFE_METHODS = ("GET", "HEAD", "OPTIONS")

_tokens = CSRFProtect()


def init_app(app: Flask) -> None:
    app.config.update(
        WTF_CSRF_CHECK_DEFAULT=False,  # each blueprint's policy names its rule
        WTF_CSRF_TIME_LIMIT=None,  # a chat may stay open for days
    )
    _tokens.init_app(app)


def require_token() -> None:
    """For pages, whose forms and scripts send the token."""
    view = current_app.view_functions.get(request.endpoint or "")
    if getattr(view, "outlives_token", False) and request.origin:
        require_same_origin()
    else:
        _tokens.protect()


def outlives_token(view: View) -> View:
    """For signing in and out, which renew the token: a tab from before then is checked by its origin instead."""
    view.outlives_token = True  # type: ignore[attr-defined]
    return view


def require_same_origin() -> None:
    """For programs, which have no token. They send neither of these headers, and a browser always sends one."""
    if request.method in SAFE_METHODS:
        return
    origin, own_hosts = request.origin, (request.host, urlsplit(installation.public_url()).netloc)
    if request.headers.get("Sec-Fetch-Site", "none") not in ("same-origin", "none") or (
        origin is not None and origin.partition("://")[2] not in own_hosts
    ):
        raise Forbidden(_("Another site cannot do this in your name."))


def require_json() -> None:
    """A form on another site cannot send this type, and a script there is stopped by the preflight."""
    if request.method not in SAFE_METHODS and not request.is_json:
        raise Invalid(_("Send the header Content-Type: application/json."))
