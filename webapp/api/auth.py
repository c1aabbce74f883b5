"""Signing in for programs, which then send the same cookie as a browser."""

from flask import Response, jsonify, request
from pydantic import BaseModel

from webapp.api.inputs import read_json
from webapp.api.responses import plain_error
from webapp.core.accounts import sign_ins
from webapp.web import csrf
from webapp.web.guards import public, sign_in
from webapp.web.policy import Policy, PolicyBlueprint

bp = PolicyBlueprint(
    "auth_api",
    Policy(authenticate=None, check_csrf=csrf.require_json, render_error=plain_error, uses_sign_in_cookie=True),
)


class Credentials(BaseModel):
    email: str
    password: str


@bp.post("/auth/login")
@public
def login() -> Response:
    given = read_json(Credentials)
    user = sign_ins.check_password(given.email, given.password, request.remote_addr or "")
    sign_in(user)
    return jsonify(id=user.id, email=user.email, name=user.name)
