"""A project's secrets. No page ever shows a value."""

from typing import Any

from flask import g, render_template, request, url_for
from pydantic import BaseModel

from webapp.core.accounts.access import Right
from webapp.core.tools import secrets
from webapp.infra.text.i18n import _
from webapp.views.common.blueprints import project_blueprint
from webapp.views.common.flashes import redirect_success
from webapp.views.common.forms import read_form, redisplay
from webapp.web.guards import needs

bp = project_blueprint("secrets")


class SecretForm(BaseModel):
    name: str
    value: str = ""
    sites: str


@bp.get("/secrets")
@needs(Right.MANAGE)
def index() -> str:
    return render_template(
        "secrets/index.html", secrets=secrets.list_all(g.actor), wanted=secrets.list_missing(g.actor)
    )


@bp.get("/secrets/edit")
@needs(Right.MANAGE)
def edit() -> str:
    name = request.args.get("name", "")
    secret = next((found for found in secrets.list_all(g.actor) if found.name == name), None)
    return render_template("secrets/form.html", name=name, secret=secret)


@bp.post("/secrets/edit")
@needs(Right.MANAGE)
@redisplay(edit)
def save() -> Any:
    form = read_form(SecretForm)
    secrets.save(g.actor, form.name, form.value, form.sites, replace=form.name == request.args.get("name"))
    return redirect_success(_("The secret is saved."), url_for(".index"))


@bp.post("/secrets/<name>/delete")
@needs(Right.MANAGE)
def delete(name: str) -> Any:
    secrets.remove(g.actor, name)
    return redirect_success(_("The secret is deleted."), url_for(".index"))
