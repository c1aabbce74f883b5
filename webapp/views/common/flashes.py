"""Redirects that leave a message for the next page."""

import functools
from collections.abc import Callable
from typing import Any, cast

from flask import flash, url_for
from werkzeug import Response

from webapp.infra.errors import Conflict, Problem
from webapp.infra.text.i18n import translate
from webapp.web.guards import View
from webapp.web.htmx import redirect_page


def redirect_success(message: str, url: str) -> Response:
    """Say on the next page that it worked."""
    flash(translate(message), "success")
    return redirect_page(url)


def redirect_error(problem: Problem, url: str) -> Response:
    """Say on the next page why it did not work."""
    flash(translate(problem.message), "error")
    return redirect_page(url)


def flash_conflict(endpoint: str) -> Callable[[View], View]:
    """For a button, which has no form to show again: say why it was refused, on the page of this endpoint."""

    def decorate(view: View) -> View:
        @functools.wraps(view)
        def guarded(**arguments: Any) -> Any:
            try:
                return view(**arguments)
            except Conflict as conflict:
                return redirect_error(conflict, url_for(endpoint))

        return cast(View, guarded)

    return decorate
