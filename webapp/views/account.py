"""A person's own account."""

from typing import Any

import flask_babel
from flask import render_template, url_for
from pydantic import BaseModel

from webapp.core.accounts import identities, passwords, profile, users
from webapp.infra.text import locales
from webapp.infra.text.i18n import _
from webapp.views.common.blueprints import page_blueprint
from webapp.views.common.flashes import flash_conflict, redirect_success
from webapp.views.common.forms import read_form, redisplay
from webapp.web.guards import require_user, signed_in
from webapp.web.middleware.locale import zone

bp = page_blueprint("account", "/account")


class Profile(BaseModel):
    name: str
    language: str | None = None
    zone: str | None = None


class PasswordChange(BaseModel):
    current: str
    password: str


@bp.get("")
@signed_in
def index() -> str:
    return render_template(
        "account/index.html",
        languages=locales.LANGUAGES,
        zones=sorted(locales.zones()),
        zone=zone(),
        identity=identities.find_for(require_user().id),
    )


@bp.post("")
@signed_in
@redisplay(index)
def save() -> Any:
    form = read_form(Profile)
    profile.change_profile(require_user(), form.name, form.language, form.zone)
    require_user().language = form.language
    flask_babel.refresh()  # so that the confirmation is in the new language
    return redirect_success(_("Your account is saved."), url_for(".index"))


@bp.post("/unlink")
@signed_in
@flash_conflict(".index")
def unlink() -> Any:
    user = require_user()
    identities.unlink(users.actor_of(user), user.id)
    return redirect_success(_("The account is unlinked."), url_for(".index"))


@bp.get("/password")
@signed_in
def password() -> str:
    passwords.require_on()
    return render_template("account/password.html")


@bp.post("/password")
@signed_in
@redisplay(password)
def change_password() -> Any:
    form = read_form(PasswordChange)
    profile.change_password(require_user(), form.current, form.password)
    return redirect_success(_("Your password is changed. Your other browsers are signed out."), url_for(".index"))
