"""The installation's settings."""

from typing import Any

from flask import g, render_template, url_for
from pydantic import BaseModel

from webapp.core.accounts import installation
from webapp.infra.db import options
from webapp.infra.process.config import settings
from webapp.infra.text.i18n import _
from webapp.views.common.blueprints import admin_blueprint
from webapp.views.common.flashes import redirect_success
from webapp.views.common.forms import read_form, redisplay

bp = admin_blueprint("admin")


class InstallationSettings(BaseModel):
    public_url: str = ""
    projects: installation.Creators
    builds: installation.Creators


@bp.get("/settings")
def index() -> str:
    return render_template(
        "admin/settings.html",
        chosen_url=options.get("public_url", ""),
        fixed_url=settings().public_url,
        local_url=installation.local_url(),
        creators=installation.allowed_creators,
    )


@bp.post("/settings")
@redisplay(index)
def save() -> Any:
    form = read_form(InstallationSettings)
    installation.configure(g.actor, form.public_url.strip(), form.projects, form.builds)
    return redirect_success(_("The settings are saved."), url_for(".index"))
