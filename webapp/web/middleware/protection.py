"""The sign-in cookie, CSRF tokens and security headers of pages."""

from datetime import timedelta

from flask import Flask, Request, Response, request
from flask.sessions import SecureCookieSession, SecureCookieSessionInterface
from flask_login import LoginManager
from flask_wtf import CSRFProtect
from htmx_flask import Htmx

from webapp.core.accounts import installation, sign_ins
from webapp.infra import crypto

KEY_APIS = ("/openapi/", "/api/")
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data: blob:; object-src 'none'; base-uri 'none'; "
        "frame-ancestors 'none'; form-action 'self'"
    ),
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Sessions(SecureCookieSessionInterface):
    def open_session(self, app: Flask, request: Request) -> SecureCookieSession | None:
        """The APIs that take keys never see the cookie, so another site cannot borrow it for them."""
        return None if request.path.startswith(KEY_APIS) else super().open_session(app, request)

    def get_cookie_secure(self, app: Flask) -> bool:
        """A proxy that is not trusted hides that the browser used TLS, but the public address tells."""
        return request.is_secure or installation.public_url() == f"https://{request.host}"


def init_app(app: Flask) -> None:
    app.config.update(
        SECRET_KEY=crypto.key_for("session"),
        SESSION_COOKIE_NAME="af_session",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_REFRESH_EACH_REQUEST=False,
        SESSION_PROTECTION=None,  # a phone's address changes all day
        PERMANENT_SESSION_LIFETIME=timedelta(microseconds=sign_ins.LIFETIME),
        WTF_CSRF_CHECK_DEFAULT=False,
        WTF_CSRF_TIME_LIMIT=None,  # a chat may stay open for days
    )
    app.session_interface = Sessions()
    Htmx(app)
    LoginManager(app).user_loader(sign_ins.find_user)
    csrf = CSRFProtect(app)

    @app.before_request
    def check_token() -> None:
        blueprint = app.blueprints.get(request.blueprint or "")
        if blueprint and not blueprint.import_name.startswith("webapp.api"):
            csrf.protect()

    app.after_request(_add_headers)


def _add_headers(response: Response) -> Response:
    """A header that the view has set wins."""
    response.headers.setdefault("X-Content-Type-Options", "nosniff")
    if response.content_type != "application/json":
        for name, value in HEADERS.items():
            response.headers.setdefault(name, value)
    return response
