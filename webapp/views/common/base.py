"""What every area's pages are built from: its blueprint, its access rules and its forms."""

import functools
import re
from collections.abc import Callable
from typing import Any, cast

from flask import Blueprint, current_app, flash, g, redirect, request, url_for
from werkzeug import Response

from webapp.actions.base import ACTIONS
from webapp.core.accounts import members, projects, users
from webapp.core.accounts.access import Right
from webapp.infra.errors import Conflict, Problem
from webapp.infra.text.i18n import translate
from webapp.views.common.forms import read_form, redisplay
from webapp.web.guards import View, needs, public, require_user, signed_in

__all__ = [
    "admin_blueprint",
    "flash_conflict",
    "is_local",
    "needs",
    "page_number",
    "performs",
    "project_blueprint",
    "public",
    "read_form",
    "redirect_error",
    "redirect_page",
    "redirect_success",
    "redisplay",
    "signed_in",
    "wants_partial",
]


def project_blueprint(name: str) -> Blueprint:
    """Pages under /p/<project_id>, for members. Views find `g.actor` and `g.project`, and get no `project_id`."""
    blueprint = Blueprint(name, __name__, url_prefix="/p/<project_id>")
    blueprint.url_value_preprocessor(_take_project_id)
    blueprint.url_defaults(_fill_project_id)
    blueprint.before_request(_enter_project)
    return blueprint


def admin_blueprint(name: str) -> Blueprint:
    """Pages under /admin, for administrators. `g.actor` belongs to no project."""
    blueprint = Blueprint(name, __name__, url_prefix="/admin")
    blueprint.before_request(_enter_administration)
    return blueprint


def performs(function: Callable[..., Any]) -> Callable[[View], Callable[..., Any]]:
    """The action checks the right, reads the form and does the work. The view gets its result, and only renders it."""
    action = ACTIONS[function]

    def decorate(render: View) -> Callable[..., Any]:
        @functools.wraps(render)
        def view(**path: str) -> Any:
            form = [read_form(action.schema)] if action.schema else []
            return render(function(g.actor, *form, **path))

        return needs(action.right)(view)

    return decorate


def redirect_page(url: str) -> Response:
    """Send the browser to a whole page, also when htmx asked for a part of one."""
    if "HX-Request" in request.headers:
        return current_app.response_class(headers={"HX-Redirect": url})
    return redirect(url, 303)


def is_local(address: str) -> bool:
    """Whether this is a path on this site. Browsers read a backslash as a slash, and skip tabs and line breaks."""
    return bool(re.fullmatch(r"/(?!/)[^\\\x00-\x20\x7f]*", address))


def redirect_success(message: str, url: str) -> Response:
    """Say on the next page that it worked."""
    flash(translate(message), "success")
    return redirect_page(url)


def redirect_error(problem: Problem, url: str) -> Response:
    """Say on the next page why it did not work."""
    flash(translate(problem.message), "error")
    return redirect_page(url)


def page_number() -> int:
    return request.args.get("page", 1, int)


def wants_partial() -> bool:
    """Boosted links come from htmx too, and they need the whole page."""
    return request.headers.get("HX-Request-Type") == "partial"


def flash_conflict(endpoint: str) -> Callable[[View], View]:
    """For a button, which has no form to show again: say why it was refused, on the page of this endpoint."""

    def decorate(view: View) -> View:
        @functools.wraps(view)
        def press(**arguments: Any) -> Any:
            try:
                return view(**arguments)
            except Conflict as conflict:
                return redirect_error(conflict, url_for(endpoint))

        return cast(View, press)

    return decorate


def _take_project_id(_endpoint: str | None, values: dict[str, Any] | None) -> None:
    g.asked_project_id = (values or {}).pop("project_id")


def _fill_project_id(_endpoint: str, values: dict[str, Any]) -> None:
    if "project" in g:
        values.setdefault("project_id", g.project.id)


def _enter_project() -> None:
    user = require_user()
    g.actor = members.actor_for(user, g.asked_project_id)
    g.project = projects.get(g.actor.project_id)
    if "HX-Request" not in request.headers and request.accept_mimetypes.best == "text/html":  # not a poll or a stream
        users.record_visit(user, g.project.id)


def _enter_administration() -> None:
    g.actor = users.actor_of(require_user())
    g.actor.require(Right.WRITE_SYSTEM)
