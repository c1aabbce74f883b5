"""What the APIs share: credentials, the envelope, errors and CORS."""

import hmac
import time
from typing import Any

import orjson
from flask import Blueprint, Flask, Response, g, make_response, request

from webapp.api.inputs import read_json, read_query
from webapp.core.accounts import keys, tokens
from webapp.infra.errors import Forbidden, Problem, Unauthorized
from webapp.infra.text.i18n import _, translate
from webapp.web.guards import needs, public

__all__ = ["management_blueprint", "needs", "ok", "public", "read_json", "read_query"]

MANAGEMENT = "/api/v1"
PREFIXES = ("/openapi/", "/api/")
TOKEN_COOKIE = "project_token"
_CODES = {401: "unauthorized", 403: "forbidden", 404: "not_found", 429: "too_many"}
_PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, POST, PUT, DELETE",
    "Access-Control-Allow-Headers": (
        "Authorization, Content-Type, X-API-Key, X-CSRF-Token, Idempotency-Key, Last-Event-ID"
    ),
    "Access-Control-Max-Age": "86400",
}


def envelope(data: Any, message: str, code: int = 0) -> dict[str, Any]:
    return {"code": code, "message": translate(message), "data": data, "timestamp": time.time_ns() // 1_000_000}


def ok(data: Any = None, message: str = "success") -> Response:
    return Response(orjson.dumps(envelope(data, message)), content_type="application/json")


def render_problem(problem: Problem) -> Response | None:
    if not request.path.startswith(PREFIXES):
        return None
    body = orjson.dumps(envelope(None, problem.message, problem.status), default=str)
    if g.get("streams"):
        return Response(b"event: error\ndata: %s\n\n" % body, problem.status, content_type="text/event-stream")
    return Response(body, problem.status, content_type="application/json")


def plain_error(problem: Problem) -> Response:
    """For the routes that take the sign-in cookie, which have no envelope."""
    code = problem.code or _CODES.get(problem.status, "invalid" if problem.status < 500 else "server_error")
    return make_response({"error": code, "message": translate(problem.message)}, problem.status)


def init_app(app: Flask) -> None:
    @app.after_request
    def allow_any_origin(response: Response) -> Response:
        # Without Allow-Credentials, a browser shows another origin nothing that it fetched with a cookie.
        if request.path.startswith(PREFIXES):
            response.headers["Access-Control-Allow-Origin"] = "*"
            if request.method == "OPTIONS":
                response.headers.update(_PREFLIGHT)
        return response


def _bearer() -> str:
    scheme, _space, credential = request.headers.get("Authorization", "").partition(" ")
    return credential.strip() if scheme.lower() == "bearer" else ""


def management_blueprint(name: str) -> Blueprint:
    """Routes under /api/v1. The key, or a token made from it, decides the project: views find `g.actor`."""
    blueprint = Blueprint(name, __name__, url_prefix=MANAGEMENT)
    blueprint.before_request(_enter_with_key)
    return blueprint


def _enter_with_key() -> None:
    if request.method == "OPTIONS":
        return
    if not (credential := _bearer() or request.headers.get("X-API-Key", "")):
        raise Unauthorized(_("Send a project key as a Bearer token, or in the header X-API-Key."))
    g.actor = keys.authenticate(credential) if credential.startswith("proj_") else tokens.read(credential)[0]


def enter_with_token() -> None:
    """For the routes of one project in the tasks API. Only a stream may carry its token in the address."""
    method, arguments = request.method, request.view_args or {}
    project_id = arguments.pop("project_id")
    if method == "OPTIONS":
        return
    g.streams = streams = request.path.endswith("/stream")
    g.token = token = _bearer() or (streams and request.args.get("token")) or request.cookies.get(TOKEN_COOKIE)
    if not token:
        raise Unauthorized(_("Send a Bearer token. POST /openapi/auth/project-key exchanges a key for one."))
    actor, csrf_token = tokens.read(token)
    if actor.project_id != project_id.lower():
        raise Forbidden(_("This key belongs to another project."))
    if method not in ("GET", "HEAD"):
        sent = request.headers.get("X-CSRF-Token", "")
        if not hmac.compare_digest(sent.encode(), csrf_token.encode()):
            raise Forbidden(_("A write needs the header X-CSRF-Token, with the csrfToken of the key exchange."))
    g.actor = actor
