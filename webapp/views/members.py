"""A project's members and invitations."""

from typing import Any

from flask import g, render_template, url_for
from pydantic import BaseModel

from webapp.core.accounts import installation, invitations, members, roles, users
from webapp.core.accounts.access import Right, Role
from webapp.infra.text.i18n import _
from webapp.views.common.blueprints import project_blueprint
from webapp.views.common.flashes import flash_conflict, redirect_success
from webapp.views.common.forms import page_number, read_form, redisplay
from webapp.views.common.once import pop, show_once
from webapp.web.guards import needs

bp = project_blueprint("members")
bp.add_app_template_global(installation.is_loopback, "links_are_local")


class RoleForm(BaseModel):
    role: Role


class InvitationForm(RoleForm):
    note: str = ""
    max_uses: int = 1


@bp.get("/members")
@needs(Right.READ)
def index() -> str:
    return render_template(
        "members/index.html",
        page=members.page(g.actor, page_number()),
        invitations=invitations.list_open(g.actor) if g.actor.can(Right.MANAGE) else [],
        roles=[role.value for role in Role],
        fresh=pop(),
    )


@bp.post("/members")
@needs(Right.MANAGE)
@redisplay(index)
def invite() -> Any:
    form = read_form(InvitationForm)
    link = invitations.create(g.actor, form.role, form.note, form.max_uses)
    return show_once({"link": link, "max_uses": form.max_uses}, url_for(".index"))


@bp.post("/members/invitations/<invitation_id>/cancel")
@needs(Right.MANAGE)
def cancel_invitation(invitation_id: str) -> Any:
    invitations.cancel(g.actor, invitation_id)
    return redirect_success(_("The invitation is cancelled. Its link no longer works."), url_for(".index"))


@bp.post("/members/<int:user_id>/role")
@needs(Right.MANAGE)
@flash_conflict(".index")
def change_role(user_id: int) -> Any:
    roles.change(g.actor, user_id, read_form(RoleForm).role)
    return redirect_success(_("The role is changed."), url_for(".index"))


@bp.post("/members/<int:user_id>/remove")
@needs(Right.MANAGE)
@flash_conflict(".index")
def remove(user_id: int) -> Any:
    roles.remove_member(g.actor, user_id)
    if users.get(user_id).is_admin:
        return redirect_success(_("The member is removed. As an administrator, they keep access."), url_for(".index"))
    said = _("The member is removed, along with the keys and invitations that they issued.")
    return redirect_success(said, url_for(".index"))


@bp.post("/members/leave")
@needs(Right.READ)
@flash_conflict(".index")
def leave() -> Any:
    roles.remove_member(g.actor, g.actor.user_id)
    return redirect_success(_("You have left %(name)s.", name=g.project.name), url_for("projects.index"))
