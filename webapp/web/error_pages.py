"""An error as a page. Under htmx, the page's script shows its message as a toast."""

import contextlib

from flask import current_app, make_response, render_template, url_for
from flask_login import current_user
from flask_wtf.csrf import CSRFError
from htmx_flask import request
from werkzeug import Response
from werkzeug.exceptions import HTTPException

from webapp.infra.errors import Forbidden, Problem, Unauthorized
from webapp.infra.text.i18n import _
from webapp.infra.urls import is_local
from webapp.web import form_state
from webapp.web.htmx import redirect_page

TITLES = {
    403: _("You cannot do that"),
    404: _("Not found"),
    410: _("No longer available"),
    429: _("Please wait a moment"),
    500: _("Something went wrong"),
}


def render(problem: Problem) -> Response:
    typed = _typed_texts()
    if isinstance(problem.__cause__, CSRFError):
        problem = Forbidden(_("This page is out of date, or your browser refuses cookies. Reload it and try again."))
        if not current_user.is_authenticated and not _is_public():
            problem = Unauthorized(_("Sign in first."))
    if isinstance(problem, Unauthorized) and not typed:
        return redirect_page(_sign_in_url())
    title = TITLES.get(problem.status, _("That did not work"))
    sign_in = _sign_in_url() if problem.status in (401, 403) and not current_user.is_authenticated else None
    page = render_template(
        "errors/problem.html",
        title=title,
        message=problem.message,
        typed=typed,
        back=_referring_page(),
        sign_in=sign_in,
    )
    return make_response(page, problem.status)


def _typed_texts() -> list[str]:
    """Only from a form of this site: another site must not be able to put its own words on this page."""
    if request.method != "POST" or request.htmx or not _referring_page():
        return []
    with contextlib.suppress(HTTPException):  # the body may be what was too large
        return form_state.typed_texts()
    return []


def _is_public() -> bool:
    return getattr(current_app.view_functions.get(request.endpoint or ""), "access", None) == "public"


def _sign_in_url() -> str:
    """Afterwards the person returns to the page that they asked for, or sent a form from."""
    asked_for_page = request.method == "GET" and not request.htmx
    page = request.script_root + request.full_path.rstrip("?") if asked_for_page else _referring_page()
    return url_for("auth.login", next=None if page == url_for("projects.start") else page)


def _referring_page() -> str | None:
    """The page of this site that made the request."""
    address = request.htmx.current_url or request.referrer or ""
    page = address.removeprefix(request.host_url.rstrip("/"))
    return page if page != address and is_local(page) else None
