"""The list of builds, and the form for a new one."""

from typing import Any, Literal

from flask import g, render_template
from flask_login import current_user
from pydantic import BaseModel

from webapp.core.accounts import installation
from webapp.core.builds import catalog, commits, slugs, templates
from webapp.infra.db import store
from webapp.views.common.blueprints import page_blueprint
from webapp.views.common.forms import page_number, read_form, redisplay
from webapp.web.guards import public, require_user, signed_in
from webapp.web.htmx import redirect_page

bp = page_blueprint("builds", "/builds")


class NewBuild(BaseModel):
    title: str
    brief: str
    template: str
    slug: str | None = None
    visibility: Literal["public", "private"]


@bp.get("")
@public
def index() -> str:
    if not current_user.is_authenticated:
        return showcase()
    return _directory(catalog.page_for_user(require_user(), page_number()), own=True)


@bp.get("/public")
@public
def showcase() -> str:
    return _directory(catalog.page_of_listed(page_number()), own=False)


@bp.get("/new")
@signed_in
def new() -> str:
    installation.require_creator(require_user(), "builds")
    return render_template("builds/new.html", templates=templates.TEMPLATES)


@bp.post("/new")
@signed_in
@redisplay(new)
def create() -> Any:
    installation.require_creator(user := require_user(), "builds")
    form = read_form(NewBuild)
    with store.transaction():  # a refused form claims no address
        slug = form.slug and slugs.claim(user, form.slug)
        made = catalog.create(
            user, form.title, form.brief, form.template, public=form.visibility == "public", slug=slug
        )
    return redirect_page(made.path)


def _directory(page: Any, *, own: bool) -> str:
    may_create = current_user.is_authenticated and installation.may_create(require_user(), "builds")
    values = {"templates": templates.TEMPLATES, "scrubber": commits.scrubber}
    return render_template("builds/index.html", page=page, own=own, may_create=may_create, **values)


@bp.app_template_global()
def is_build_workspace(workspace_id: str) -> bool:
    return catalog.is_build_workspace(g.project.id, workspace_id)
