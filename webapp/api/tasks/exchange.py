"""Exchanging a project key for a token."""

from flask import Response, request
from pydantic import BaseModel, Field
from typing_extensions import TypedDict

from webapp.actions.base import Uuid
from webapp.api import policies
from webapp.api.credentials import TOKEN_COOKIE
from webapp.api.inputs import read_json
from webapp.api.responses import ok
from webapp.core.accounts import keys, projects, tokens
from webapp.infra import clock
from webapp.infra.errors import Forbidden, Unauthorized
from webapp.infra.redis.throttle import Throttle
from webapp.infra.text.i18n import _
from webapp.web.guards import public
from webapp.web.policy import PolicyBlueprint

bp = PolicyBlueprint("key_exchange", policies.ANONYMOUS, "/openapi/auth")

FAILURES = Throttle("key-exchange", attempts=10, seconds=60)


class Exchange(BaseModel):
    key: str = Field(min_length=1, description="`proj_<project id>_<secret>`")
    projectUuid: Uuid | None = Field(None, description="If given, the key must belong to this project.")


class ProjectName(TypedDict):
    uuid: str
    name: str


class Session(TypedDict):
    token: str
    csrfToken: str
    expiresAt: str | None
    project: ProjectName
    permissions: dict[str, list[str]]


@bp.post("/project-key")
@public
def exchange_key() -> Response:
    """Exchange a key for a token

    The token lasts 24 hours. Send it as `Authorization: Bearer`, and on writes add `csrfToken` as `X-CSRF-Token`.
    """
    form = read_json(Exchange)
    try:
        actor = keys.authenticate(form.key)
    except Unauthorized:
        FAILURES.hit(request.remote_addr or "")
        raise
    if form.projectUuid not in (None, actor.project_id):
        raise Forbidden(_("This key belongs to another project."))
    issued = tokens.issue(actor)
    permissions: dict[str, list[str]] = {}
    for area, _colon, verb in (right.partition(":") for right in sorted(actor.rights)):
        permissions.setdefault(area, []).append(verb)
    session: Session = {
        "token": issued.token,
        "csrfToken": issued.csrf_token,
        "expiresAt": clock.iso(issued.expires_at),
        "project": {"uuid": actor.project_id, "name": projects.get(actor.project_id).name},
        "permissions": permissions,
    }
    response = ok(session, _("The key was accepted."))
    for name, value in ((TOKEN_COOKIE, issued.token), ("csrfToken", issued.csrf_token)):
        hidden = name == TOKEN_COOKIE
        response.set_cookie(
            name, value, tokens.LIFETIME_SECONDS, secure=request.is_secure, httponly=hidden, samesite="Strict"
        )
    response.headers["Cache-Control"] = "no-store"
    return response
