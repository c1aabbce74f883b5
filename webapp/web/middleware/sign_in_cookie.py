"""The cookie that keeps a person signed in."""

from datetime import timedelta

from flask import Flask, Response, request
from flask.sessions import SecureCookieSessionInterface, SessionMixin
from flask_login import LoginManager

from webapp.core.accounts import installation, sign_ins
from webapp.core.accounts.users import User
from webapp.infra import crypto
from webapp.web import policy


class _Sessions(SecureCookieSessionInterface):
    def save_session(self, app: Flask, session: SessionMixin, response: Response) -> None:
        if policy.current().uses_sign_in_cookie:
            super().save_session(app, session, response)

    def get_cookie_secure(self, app: Flask) -> bool:
        """Behind an untrusted proxy the request looks like plain HTTP, so the public address counts too."""
        return request.is_secure or installation.public_url() == f"https://{request.host}"


def init_app(app: Flask) -> None:
    app.config.update(
        SECRET_KEY=crypto.key_for("session"),
        SESSION_COOKIE_NAME="af_session",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_REFRESH_EACH_REQUEST=False,
        SESSION_PROTECTION=None,  # a phone's address changes all day
        PERMANENT_SESSION_LIFETIME=timedelta(microseconds=sign_ins.LIFETIME),
    )
    app.session_interface = _Sessions()
    LoginManager(app).user_loader(_load_user)


def _load_user(sign_in: str) -> User | None:
    return sign_ins.find_user(sign_in) if policy.current().uses_sign_in_cookie else None
