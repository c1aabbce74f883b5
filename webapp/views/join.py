"""The page behind an invitation link."""

from typing import Any

from flask import render_template, request
from flask_login import current_user

from webapp.core.accounts import invitations, members, projects, sign_ins, users
from webapp.views import home
from webapp.views.common.blueprints import page_blueprint
from webapp.views.common.forms import read_form, redisplay
from webapp.views.setup import NewAccount
from webapp.web.guards import public, require_user, sign_in
from webapp.web.htmx import redirect_page

bp = page_blueprint("join", "/join")


@bp.get("")
@public
def index() -> str:
    invitation = invitations.get_by_token(request.args.get("token", ""))
    project, inviter = projects.get(invitation.project_id), users.get(invitation.issued_by)
    return render_template("auth/join.html", role=invitation.role, project_name=project.name, inviter=inviter.name)


@bp.post("")
@public
@redisplay(index)
def accept() -> Any:
    token = request.args.get("token", "")
    invitations.get_by_token(token)
    if current_user.is_authenticated:
        project_id = invitations.accept(token, user := require_user())
    else:
        sign_ins.ADDRESS_THROTTLE.hit(request.remote_addr or "")
        form = read_form(NewAccount)
        user = users.draft(form.email, form.password, form.name)
        project_id = invitations.accept(token, user)
        sign_in(user)
    return redirect_page(home.landing_url(members.actor_for(user, project_id)))
