"""Signing in and out, and choosing a password from a link."""

from typing import Any

from flask import redirect, render_template, request, session, url_for
from flask_login import current_user, logout_user
from pydantic import BaseModel

from webapp.core.accounts import oidc, passwords, profile, sign_ins, users
from webapp.infra.errors import Invalid, Unauthorized
from webapp.infra.text.i18n import _
from webapp.infra.urls import is_local
from webapp.views.common.blueprints import page_blueprint
from webapp.views.common.flashes import redirect_success
from webapp.views.common.forms import read_form, redisplay
from webapp.web.csrf import outlives_token
from webapp.web.guards import public, sign_in
from webapp.web.htmx import redirect_page

bp = page_blueprint("auth", "/auth")
bp.add_app_template_global(oidc.find_provider, "oidc_provider")
bp.add_app_template_global(passwords.are_on, "passwords_are_on")


class Credentials(BaseModel):
    email: str
    password: str


class NewPassword(BaseModel):
    password: str


@bp.get("/sign-in")
@public
def login() -> Any:
    if current_user.is_authenticated and request.method == "GET":
        return redirect(next_page())
    return render_template("auth/sign_in.html", is_set_up=users.any_exist())


@bp.post("/sign-in")
@public
@outlives_token
@redisplay(login)
def submit_login() -> Any:
    form = read_form(Credentials)
    try:
        sign_in(sign_ins.check_password(form.email, form.password, request.remote_addr or ""))
    except Unauthorized as refusal:
        raise Invalid(refusal.message) from None
    return redirect_page(next_page())


@bp.post("/sign-out")
@public
@outlives_token
def logout() -> Any:
    if current_user.is_authenticated:
        sign_ins.end(current_user.sign_in)
    logout_user()
    session.clear()
    return redirect_page(url_for("auth.login", next=request.args.get("next")))


@bp.get("/password")
@public
def password() -> str:
    return render_template("auth/password.html", user=profile.get_user_by_reset_token(request.args.get("token", "")))


@bp.post("/password")
@public
@redisplay(password)
def choose_password() -> Any:
    user = profile.get_user_by_reset_token(request.args.get("token", ""))
    profile.set_password(users.actor_of(user), user, read_form(NewPassword).password)
    sign_in(user)
    return redirect_success(_("Your password is saved, and you are signed in."), url_for("projects.start"))


def next_page() -> str:
    asked = request.args.get("next", "")
    return asked if is_local(asked) else url_for("projects.start")
