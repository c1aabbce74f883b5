"""The people who can sign in, as administrators manage them."""

from typing import Any

from flask import g, render_template, request, url_for
from pydantic import BaseModel

from webapp.core.accounts import identities, profile, roles, users
from webapp.core.accounts.users import User
from webapp.infra.text.i18n import _
from webapp.views.common.blueprints import admin_blueprint
from webapp.views.common.flashes import flash_conflict, redirect_success
from webapp.views.common.forms import page_number, read_form, redisplay
from webapp.views.common.once import pop, show_once

bp = admin_blueprint("users")


class NewUser(BaseModel):
    email: str
    name: str = ""
    is_admin: bool = False


@bp.get("/users")
def index() -> str:
    page = users.page(g.actor, request.args.get("q", "").strip(), page_number())
    return render_template("users/index.html", page=page, fresh=pop())


@bp.get("/users/new")
def new() -> str:
    return render_template("users/new.html")


@bp.post("/users/new")
@redisplay(new)
def add() -> Any:
    form = read_form(NewUser)
    return _show_link(users.add(g.actor, users.draft(form.email, None, form.name, is_admin=form.is_admin)))


@bp.get("/users/<int:user_id>")
def edit(user_id: int) -> str:
    user = users.get(user_id)
    return render_template("users/edit.html", user=user, identity=identities.find_for(user.id))


@bp.post("/users/<int:user_id>")
@redisplay(edit)
def save(user_id: int) -> Any:
    form = read_form(NewUser)
    users.change(g.actor, user_id, form.email, form.name)
    return redirect_success(_("The account is saved."), url_for(".index"))


@bp.post("/users/<int:user_id>/delete")
@flash_conflict(".index")
def delete(user_id: int) -> Any:
    roles.delete_user(g.actor, user_id)
    return redirect_success(_("The account is deleted."), url_for(".index"))


@bp.post("/users/<int:user_id>/unlink")
@flash_conflict(".index")
def unlink(user_id: int) -> Any:
    identities.unlink(g.actor, user_id)
    return redirect_success(_("The account is unlinked."), url_for(".edit", user_id=user_id))


@bp.post("/users/<int:user_id>/reset")
def reset_password(user_id: int) -> Any:
    return _show_link(users.get(user_id))


@bp.post("/users/<int:user_id>/promote")
def promote(user_id: int) -> Any:
    roles.set_admin(g.actor, user_id, True)
    return redirect_success(_("This person is now an administrator."), url_for(".index"))


@bp.post("/users/<int:user_id>/demote")
@flash_conflict(".index")
def demote(user_id: int) -> Any:
    roles.set_admin(g.actor, user_id, False)
    page = "projects.start" if user_id == g.actor.user_id else ".index"
    return redirect_success(_("This person is no longer an administrator."), url_for(page))


@bp.post("/users/<int:user_id>/disable")
@flash_conflict(".index")
def disable(user_id: int) -> Any:
    roles.disable(g.actor, user_id)
    return redirect_success(
        _("The account is disabled. Its sign-ins, keys and invitations have ended."), url_for(".index")
    )


@bp.post("/users/<int:user_id>/enable")
def enable(user_id: int) -> Any:
    roles.enable(g.actor, user_id)
    return redirect_success(_("The account is enabled again."), url_for(".index"))


def _show_link(user: User) -> Any:
    return show_once({"email": user.email, "link": profile.password_link(g.actor, user)}, url_for(".index"))
