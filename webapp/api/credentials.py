"""Authenticating a program by its project key, or by a token made from one. Each function sets `g.actor`."""

import hmac

from flask import g, request

from webapp.core.accounts import keys, tokens
from webapp.infra.errors import Forbidden, Unauthorized
from webapp.infra.text.i18n import _
from webapp.web.csrf import SAFE_METHODS

TOKEN_COOKIE = "project_token"


def authenticate_key() -> None:
    """The key, or a token made from it, decides the project."""
    if not (credential := _bearer() or request.headers.get("X-API-Key", "")):
        raise Unauthorized(_("Send a project key as a Bearer token, or in the header X-API-Key."))
    g.actor = keys.authenticate(credential) if credential.startswith("proj_") else tokens.read(credential)[0]


def authenticate_token() -> None:
    """For routes that have a `project_id`, which their views do not get."""
    _use_token(_bearer() or request.cookies.get(TOKEN_COOKIE))


def authenticate_stream_token() -> None:
    """A browser's EventSource can send no header, so a stream may also carry its token in the address."""
    _use_token(_bearer() or request.args.get("token") or request.cookies.get(TOKEN_COOKIE))


def require_csrf_header() -> None:
    """A token may come in a cookie, so a write also needs the CSRF token that was issued with it."""
    sent = request.headers.get("X-CSRF-Token", "")
    if request.method not in SAFE_METHODS and not hmac.compare_digest(sent.encode(), g.token_csrf.encode()):
        raise Forbidden(_("A write needs the header X-CSRF-Token, with the csrfToken of the key exchange."))


def _use_token(token: str | None) -> None:
    if not token:
        raise Unauthorized(_("Send a Bearer token. POST /openapi/auth/project-key exchanges a key for one."))
    actor, csrf_token = tokens.read(token)
    if actor.project_id != (request.view_args or {}).pop("project_id").lower():
        raise Forbidden(_("This key belongs to another project."))
    g.actor, g.token, g.token_csrf = actor, token, csrf_token


def _bearer() -> str:
    scheme, _space, credential = request.headers.get("Authorization", "").partition(" ")
    return credential.strip() if scheme.lower() == "bearer" else ""
