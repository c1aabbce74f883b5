"""The policies of the APIs that take project keys. All answer with the envelope, and allow any origin."""

from dataclasses import replace

from flask import Response, request

from webapp.api import credentials, responses
from webapp.web.policy import Policy, PolicyBlueprint

MANAGEMENT = "/api/v1"
_PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, POST, PUT, DELETE",
    "Access-Control-Allow-Headers": (
        "Authorization, Content-Type, X-API-Key, X-CSRF-Token, Idempotency-Key, Last-Event-ID"
    ),
    "Access-Control-Max-Age": "86400",
}


def _allow_any_origin(response: Response) -> None:
    """Without Allow-Credentials, a browser shows another origin nothing that it fetched with a cookie."""
    response.headers["Access-Control-Allow-Origin"] = "*"
    if request.method == "OPTIONS":
        response.headers.update(_PREFLIGHT)


ANONYMOUS = Policy(
    authenticate=None,
    check_csrf=None,
    render_error=responses.envelope_error,
    uses_sign_in_cookie=False,
    add_cors_headers=_allow_any_origin,
)
WITH_KEY = replace(ANONYMOUS, authenticate=credentials.authenticate_key, roots=("api",))
WITH_TOKEN = replace(
    ANONYMOUS,
    authenticate=credentials.authenticate_token,
    check_csrf=credentials.require_csrf_header,
    roots=("openapi",),
)
STREAM_WITH_TOKEN = replace(
    WITH_TOKEN, authenticate=credentials.authenticate_stream_token, render_error=responses.stream_error, roots=()
)


def management_blueprint(name: str) -> PolicyBlueprint:
    return PolicyBlueprint(name, WITH_KEY, MANAGEMENT)
