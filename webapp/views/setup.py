"""The page behind the one-time set-up link."""

from typing import Any

from flask import redirect, render_template, request, url_for
from pydantic import BaseModel

from webapp.core.accounts import users
from webapp.core.admin import setup
from webapp.infra.text.i18n import translate
from webapp.views.common.blueprints import page_blueprint
from webapp.views.common.forms import read_form, redisplay
from webapp.web.guards import public, sign_in
from webapp.web.htmx import redirect_page

bp = page_blueprint("setup", "/setup")


class NewAccount(BaseModel):
    name: str = ""
    email: str
    password: str


@bp.get("")
@public
def index() -> Any:
    if users.any_exist():
        return redirect(url_for("projects.start"))
    setup.check_token(request.args.get("token", ""))
    return render_template("auth/setup.html")


@bp.post("")
@public
@redisplay(index)
def complete() -> Any:
    if users.any_exist():
        return redirect_page(url_for("projects.start"))
    setup.check_token(request.args.get("token", ""))
    form = read_form(NewAccount)
    admin = users.draft(form.email, form.password, form.name)
    setup.complete(admin, translate(setup.FIRST_PROJECT))
    sign_in(admin)
    return redirect_page(url_for("providers.welcome"))
