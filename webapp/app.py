"""The web application: every blueprint and hook that `views` and `api` define."""

import logging

from flask import Flask
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from webapp import runtime
from webapp.infra.db import outages
from webapp.infra.errors import Problem
from webapp.infra.process.config import Settings
from webapp.infra.process.discovery import modules_in
from webapp.infra.text.i18n import _

log = logging.getLogger(__name__)

_HTTP_FAULTS = {
    404: _("There is nothing at this address."),
    405: _("This address does not take that method."),
    413: _("This request is too large."),
}


def create_app(settings: Settings | None = None) -> Flask:
    """A module may define `bp`, `init_app(app)`, and `render_problem(problem)`, which gives None to pass."""
    app = runtime.start(settings)
    modules = [
        vars(module) for package in ("webapp.api", "webapp.web", "webapp.views") for module in modules_in(package)
    ]
    for init_app in _defined("init_app", modules):
        init_app(app)
    for blueprint in _defined("bp", modules):
        app.register_blueprint(blueprint)
    renderers = _defined("render_problem", modules)

    @app.errorhandler(Exception)
    def explain(error: Exception) -> ResponseReturnValue:
        problem = _as_problem(error)
        return next(filter(None, (render(problem) for render in renderers)))

    return app


def _defined(name: str, modules: list[dict]) -> list:
    """Each once, although a package's modules may import it from one another."""
    return list(dict.fromkeys(module[name] for module in modules if name in module))


def _as_problem(error: Exception) -> Problem:
    if isinstance(error, Problem):
        return error
    if isinstance(error, HTTPException) and error.code and error.code < 500:
        problem = Problem(_HTTP_FAULTS.get(error.code, error.description or error.name))
        problem.status = error.code
    elif outage := outages.explain(error):
        log.error("%s", outage.message)
        problem = outage
    else:
        log.error("A request failed", exc_info=error)
        problem = Problem(_("Something went wrong on the server. Try again; the server's log has the details."))
        problem.status = 500
    problem.__cause__ = error
    return problem
