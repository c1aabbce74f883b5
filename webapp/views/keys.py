from typing import Any

from flask import g, render_template, url_for
from pydantic import BaseModel

from webapp.core.accounts import keys
from webapp.core.accounts.access import Right
from webapp.infra.text.i18n import _
from webapp.views.common import key_examples
from webapp.views.common.blueprints import project_blueprint
from webapp.views.common.flashes import redirect_success
from webapp.views.common.forms import page_number, read_form, redisplay
from webapp.views.common.once import pop, show_once
from webapp.web.guards import needs

bp = project_blueprint("keys")


class KeyForm(BaseModel):
    name: str
    permissions: list[str] = []


@bp.get("/keys")
@needs(Right.MANAGE)
def index() -> str:
    fresh = pop()
    return render_template(
        "keys/index.html",
        page=keys.page(g.actor, page_number()),
        fresh=fresh,
        example=fresh and key_examples.curl(g.project.id, fresh["secret"], fresh["rights"]),
    )


@bp.get("/keys/new")
@needs(Right.MANAGE)
def new() -> str:
    return render_template("keys/form.html", key=None)


@bp.post("/keys/new")
@needs(Right.MANAGE)
@redisplay(new)
def create() -> Any:
    form = read_form(KeyForm)
    return _show(*keys.create(g.actor, form.name, form.permissions))


@bp.get("/keys/<key_id>")
@needs(Right.MANAGE)
def edit(key_id: str) -> str:
    return render_template("keys/form.html", key=keys.get(g.actor, key_id))


@bp.post("/keys/<key_id>")
@needs(Right.MANAGE)
@redisplay(edit)
def save(key_id: str) -> Any:
    form = read_form(KeyForm)
    keys.change(g.actor, key_id, form.name, form.permissions)
    return redirect_success(_("The key is saved."), url_for(".index"))


@bp.post("/keys/<key_id>/rotate")
@needs(Right.MANAGE)
def rotate(key_id: str) -> Any:
    return _show(*keys.rotate(g.actor, key_id))


@bp.post("/keys/<key_id>/revoke")
@needs(Right.MANAGE)
def revoke(key_id: str) -> Any:
    keys.revoke(g.actor, key_id)
    return redirect_success(_("The key is revoked. It no longer works."), url_for(".index"))


def _show(key: keys.Key, secret: str) -> Any:
    return show_once({"name": key.name, "secret": secret, "rights": key.rights}, url_for(".index"))
