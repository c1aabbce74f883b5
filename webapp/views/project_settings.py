"""A project's name and plan-mode default, and its deletion."""

from typing import Any

from flask import g, render_template, request, url_for
from pydantic import BaseModel

from webapp.core.accounts import projects
from webapp.core.accounts.access import Right
from webapp.core.admin import project_deletion
from webapp.infra.errors import Invalid
from webapp.infra.text.i18n import _
from webapp.views.common.blueprints import project_blueprint
from webapp.views.common.flashes import redirect_success
from webapp.views.common.forms import read_form, redisplay
from webapp.web.guards import needs

bp = project_blueprint("project_settings")


class ProjectSettings(BaseModel):
    name: str
    plan_mode: bool = False


@bp.get("/settings")
@needs(Right.MANAGE)
def index() -> str:
    return render_template("projects/settings.html")


@bp.post("/settings")
@needs(Right.MANAGE)
@redisplay(index)
def save() -> Any:
    form = read_form(ProjectSettings)
    projects.change(g.actor, form.name, form.plan_mode)
    return redirect_success(_("The project is saved."), url_for(".index"))


@bp.post("/settings/delete")
@needs(Right.MANAGE)
@redisplay(index)
def delete() -> Any:
    if request.form.get("confirmation", "").split() != g.project.name.split():
        raise Invalid(_("Type the project's name exactly, to show that you mean it."), field="confirmation")
    project_deletion.delete_project(g.actor)
    return redirect_success(
        _("%(name)s is deleted. Its data is being erased from the server.", name=g.project.name),
        url_for("projects.index"),
    )
