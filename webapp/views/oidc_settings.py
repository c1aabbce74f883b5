"""Single sign-on as administrators set it up, and the switch for passwords."""

from typing import Any

from flask import g, render_template, url_for
from pydantic import BaseModel

from webapp.core.accounts import identities, oidc, password_switch, projects
from webapp.core.accounts.access import Role
from webapp.infra.text.i18n import _
from webapp.views.common.blueprints import admin_blueprint
from webapp.views.common.flashes import flash_conflict, redirect_success
from webapp.views.common.forms import read_form, redisplay

bp = admin_blueprint("oidc_settings")


class ProviderForm(BaseModel):
    name: str
    issuer: str
    client_id: str
    secret: str = ""
    domains: str = ""
    project_id: str | None = None
    role: Role = Role.CHATTER


@bp.get("/sign-on")
def index() -> str:
    provider = oidc.find_provider()
    return render_template(
        "admin/oidc.html",
        provider=provider,
        redirect_uri=oidc.redirect_uri(),
        projects=projects.list_names(g.actor),
        default_project=provider and provider.joining.find_project(),
        roles=[role.value for role in oidc.JOINING_ROLES],
        is_tested=password_switch.has_tested_provider(g.actor),
        unlinked=provider and identities.count_unlinked_users(),
    )


@bp.post("/sign-on")
@redisplay(index)
def save() -> Any:
    form = read_form(ProviderForm)
    joining = oidc.parse_joining(form.domains, form.project_id, form.role)
    oidc.save(g.actor, form.name, oidc.prepare_client(g.actor, form.issuer, form.client_id, form.secret), joining)
    return redirect_success(_("The settings are saved."), url_for(".index"))


@bp.post("/sign-on/off")
@flash_conflict(".index")
def turn_off() -> Any:
    oidc.remove(g.actor)
    return redirect_success(_("Single sign-on is off."), url_for(".index"))


@bp.post("/sign-on/passwords/off")
@flash_conflict(".index")
def turn_passwords_off() -> Any:
    password_switch.turn_off(g.actor)
    return redirect_success(_("Passwords are off."), url_for(".index"))


@bp.post("/sign-on/passwords/on")
def turn_passwords_on() -> Any:
    password_switch.turn_on(g.actor)
    return redirect_success(_("Passwords are on."), url_for(".index"))
