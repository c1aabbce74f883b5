"""Signing in for programs, which then send the same cookie as a browser."""

from flask import Blueprint, Response, jsonify, request
from pydantic import BaseModel

from webapp.api.base import plain_error
from webapp.api.inputs import read_json
from webapp.core.accounts import sign_ins
from webapp.infra.errors import Invalid, Problem
from webapp.infra.text.i18n import _
from webapp.web.guards import public, sign_in

bp = Blueprint("auth_api", __name__)

PATH = "/auth/login"


class Credentials(BaseModel):
    email: str
    password: str


@bp.post(PATH)
@public
def login() -> Response:
    # A form on another site cannot send this type, and a script there is stopped by the preflight.
    if not request.is_json:
        raise Invalid(_("Send the header Content-Type: application/json."))
    given = read_json(Credentials)
    user = sign_ins.check_password(given.email, given.password, request.remote_addr or "")
    sign_in(user)
    return jsonify(id=user.id, email=user.email, name=user.name)


def render_problem(problem: Problem) -> Response | None:
    if request.path != PATH or request.method != "POST":
        return None
    return plain_error(problem)
