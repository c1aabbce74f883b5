"""The page behind an invitation link."""

from typing import Any

from flask import Blueprint, render_template, request, url_for
from flask_login import current_user

from webapp.actions.guard import require_user, sign_in
from webapp.core import invitations, projects, sign_ins, users
from webapp.views.base import go, public, read_form, redisplay
from webapp.views.setup import NewAccount

bp = Blueprint("join", __name__, url_prefix="/join")


@bp.get("")
@public
def index() -> str:
    invitation = invitations.find(request.args.get("token", ""))
    project, inviter = projects.get(invitation.project_id), users.get(invitation.issued_by)
    return render_template("auth/join.html", role=invitation.role, project_name=project.name, inviter=inviter.name)


@bp.post("")
@public
@redisplay(index)
def accept() -> Any:
    token = request.args.get("token", "")
    invitations.find(token)
    if current_user.is_authenticated:
        project_id = invitations.accept(token, require_user())
    else:
        sign_ins.ATTEMPTS.hit(request.remote_addr or "")
        form = read_form(NewAccount)
        user = users.draft(form.email, form.password, form.name)
        project_id = invitations.accept(token, user)
        sign_in(user)
    return go(url_for("home.index", project_id=project_id))
