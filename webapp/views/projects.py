"""The way in, the list of projects, and the form for a new one."""

from typing import Any

from flask import redirect, render_template, url_for
from pydantic import BaseModel

from webapp.core.accounts import installation, members
from webapp.core.admin import project_creation
from webapp.core.builds import catalog
from webapp.views import home
from webapp.views.common.blueprints import page_blueprint
from webapp.views.common.forms import page_number, read_form, redisplay
from webapp.web.guards import require_user, signed_in
from webapp.web.htmx import redirect_page

bp = page_blueprint("projects")


class ProjectForm(BaseModel):
    name: str


@bp.get("/")
@signed_in
def start() -> Any:
    project = catalog.find_home_project(user := require_user())
    return redirect(home.landing_url(members.actor_for(user, project.id)) if project else url_for(".index"))


@bp.get("/p")
@signed_in
def index() -> str:
    user = require_user()
    page = members.visible_to(user, page_number())
    return render_template("projects/index.html", page=page, may_create=installation.may_create(user, "projects"))


@bp.get("/p/new")
@signed_in
def new() -> str:
    installation.require_creator(require_user(), "projects")
    return render_template("projects/new.html")


@bp.post("/p/new")
@signed_in
@redisplay(new)
def create() -> Any:
    installation.require_creator(require_user(), "projects")
    project = project_creation.create_project(require_user(), read_form(ProjectForm).name)
    return redirect_page(url_for("home.index", project_id=project.id))
