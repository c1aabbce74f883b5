"""The web application: its middleware, in order, and every blueprint that `views` and `api` define."""

import logging

from flask import Blueprint, Flask, request
from flask.typing import ResponseReturnValue
from htmx_flask import Htmx
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge
from werkzeug.middleware.proxy_fix import ProxyFix

from webapp import runtime
from webapp.infra.db import outages
from webapp.infra.errors import Problem, TooLarge
from webapp.infra.process import config
from webapp.infra.process.config import Settings
from webapp.infra.process.discovery import modules_in
from webapp.infra.text.i18n import _
from webapp.views.builds import watch
from webapp.views.common.rendering import assets, fields, formats, macros, markdown, names
from webapp.web import csrf, policy
from webapp.web.middleware import compression, limits, locale, open_streams, security_headers, sign_in_cookie

log = logging.getLogger(__name__)

_HTTP_ERRORS = {
    404: _("There is nothing at this address."),
    405: _("This address does not take that method."),
}


def create_app(settings: Settings | None = None) -> Flask:
    app = runtime.start(settings)
    _add_middleware(app)
    for helpers in (assets, fields, formats, macros, markdown, names):
        helpers.init_app(app)
    for blueprint in _discover_blueprints():
        app.register_blueprint(blueprint)
    app.register_error_handler(Exception, _render_error)
    return app


def _add_middleware(app: Flask) -> None:
    if proxies := config.settings().trusted_proxies:
        app.wsgi_app = ProxyFix(app.wsgi_app, x_for=proxies, x_proto=1, x_host=0)  # type: ignore[method-assign]
    Htmx(app)
    for extension in (limits, sign_in_cookie, csrf, locale):
        extension.init_app(app)
    for before in (
        limits.RateLimiter(config.settings()).check,  # first, so that a refused request costs no query
        limits.allow_uploads,  # before the CSRF check, which reads the form
        policy.enforce,
        watch.serve_page_to_browsers,
    ):
        app.before_request(before)
    after_request = (
        open_streams.track,  # first, since it may replace the response with a refusal
        security_headers.add,
        policy.add_cors_headers,
        compression.compress,
    )
    for after in reversed(after_request):  # Flask runs the last one first
        app.after_request(after)


def _discover_blueprints() -> list[Blueprint]:
    """Each once, although a package's modules may import it from one another."""
    modules = [*modules_in("webapp.api"), *modules_in("webapp.views")]
    values = (value for module in modules for value in vars(module).values())
    # By type(), since isinstance would ask Flask's proxies for their object, and there is no request yet.
    found = list(dict.fromkeys(value for value in values if issubclass(type(value), Blueprint)))
    if unguarded := [each.name for each in found if not isinstance(each, policy.PolicyBlueprint)]:
        raise TypeError(f"These blueprints declare no policy: {', '.join(unguarded)}. Use a PolicyBlueprint.")
    return found


def _render_error(error: Exception) -> ResponseReturnValue:
    return policy.current().render_error(_as_problem(error))


def _as_problem(error: Exception) -> Problem:
    if isinstance(error, Problem):
        return error
    problem: Problem
    if isinstance(error, RequestEntityTooLarge):
        size = (request.max_content_length or 0) // limits.MB
        problem = TooLarge(_("This request is too large. It can be %(size)s MB at most.", size=size))
    elif isinstance(error, HTTPException) and error.code and error.code < 500:
        problem = Problem(_HTTP_ERRORS.get(error.code, error.description or error.name))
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
