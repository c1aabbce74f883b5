"""The blueprints that an area of pages chooses from. All take the sign-in cookie and need a CSRF token."""

from typing import Any

from flask import g
from htmx_flask import request

from webapp.core.accounts import members, projects, users
from webapp.core.accounts.access import Right
from webapp.core.builds import catalog
from webapp.web.guards import require_user
from webapp.web.policy import PolicyBlueprint, page_policy


def page_blueprint(name: str, url_prefix: str | None = None) -> PolicyBlueprint:
    """Pages outside any project. Each view is marked `@signed_in` or `@public`."""
    return PolicyBlueprint(name, page_policy(), url_prefix)


def project_blueprint(name: str) -> PolicyBlueprint:
    """Pages under /p/<project_id>, for members. Views find `g.actor` and `g.project`, and get no `project_id`."""
    blueprint = PolicyBlueprint(name, page_policy(_authenticate_member), "/p/<project_id>")
    blueprint.url_value_preprocessor(_take_project_id)
    blueprint.url_defaults(_fill_project_id)
    return blueprint


def admin_blueprint(name: str) -> PolicyBlueprint:
    """Pages under /admin, for administrators. `g.actor` belongs to no project."""
    return PolicyBlueprint(name, page_policy(_authenticate_administrator), "/admin")


def authenticate_user() -> None:
    """`g.actor` is the signed-in person, outside any project."""
    g.actor = users.actor_of(require_user())


def _authenticate_administrator() -> None:
    authenticate_user()
    g.actor.require(Right.WRITE_SYSTEM)


def _authenticate_member() -> None:
    user = require_user()
    g.actor = members.actor_for(user, g.requested_project_id)
    g.project = projects.get(g.actor.project_id)
    is_visit = "text/html" in request.accept_mimetypes.values() and not (request.htmx or "X-Refresh" in request.headers)
    if is_visit and user.last_project_id != g.project.id and not catalog.traits_of(g.project.id).build_workspace_id:
        users.record_visit(user, g.project.id)


def _take_project_id(_endpoint: str | None, values: dict[str, Any] | None) -> None:
    g.requested_project_id = (values or {}).pop("project_id")


def _fill_project_id(_endpoint: str, values: dict[str, Any]) -> None:
    if "project" in g:
        values.setdefault("project_id", g.project.id)
