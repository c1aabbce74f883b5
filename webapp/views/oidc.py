"""Sending a browser to the OpenID Connect provider, and receiving it back."""

from typing import Any
from urllib.parse import urlsplit

from flask import make_response, render_template, request, session, url_for
from werkzeug.urls import iri_to_uri

from webapp.core.accounts import admission, identities, installation, invitations, oidc, oidc_attempts, profile
from webapp.core.accounts.oidc_attempts import Attempt, Purpose
from webapp.infra import random_tokens
from webapp.infra.errors import Forbidden, Gone, Invalid, Problem, Unauthorized
from webapp.infra.text.i18n import _
from webapp.infra.urls import is_local
from webapp.views.auth import next_page
from webapp.views.common.blueprints import page_blueprint
from webapp.views.common.flashes import redirect_error, redirect_success
from webapp.web.csrf import outlives_token
from webapp.web.guards import public, require_user, sign_in, signed_in
from webapp.web.htmx import redirect_page

bp = page_blueprint("oidc")

_BROWSER = "oidc_browser"  # the session's key for the secret that ties an attempt to its browser


@bp.post("/auth/oidc")
@public
@outlives_token
def begin_sign_in() -> Any:
    return _begin(Purpose(url_for("auth.login", next=request.args.get("next")), next_page()))


@bp.post("/auth/oidc/join")
@public
def begin_joining() -> Any:
    invitations.get_by_token(token := request.args.get("token", ""))
    return _begin(Purpose(url_for("join.index", token=token), url_for("projects.start"), invitation_token=token))


@bp.post("/auth/oidc/recover")
@public
def begin_recovery() -> Any:
    profile.get_user_by_reset_token(token := request.args.get("token", ""))
    return _begin(Purpose(url_for("auth.password", token=token), url_for("projects.start"), reset_token=token))


@bp.post("/auth/oidc/link")
@signed_in
def begin_linking() -> Any:
    page = asked if is_local(asked := request.args.get("next", "")) else url_for("account.index")
    return _begin(Purpose(page, page, user_id=require_user().id))


@bp.get(oidc.CALLBACK_PATH)
@public
def callback() -> Any:
    attempt = oidc_attempts.take(session.get(_BROWSER, ""), request.args.get("state", ""))
    if attempt is None:
        problem = Gone(_("That sign-in has expired, was already used, or began in another browser."))
        return redirect_error(problem, url_for("auth.login"))
    try:
        return _finish(attempt)
    except Gone:  # the link that the person came from has ended, so its page is no place to return to
        raise
    except Problem as problem:
        return redirect_error(problem, attempt.purpose.origin)


def _begin(purpose: Purpose) -> Any:
    """Answers with a page that moves on by itself, since the `form-action` policy also forbids a redirect elsewhere."""
    try:
        _require_public_host()
        browser = session.setdefault(_BROWSER, random_tokens.generate())
        url = iri_to_uri(oidc_attempts.begin(purpose, browser, request.remote_addr or ""))
    except Problem as problem:
        return redirect_error(problem, purpose.origin)
    return make_response(render_template("auth/leaving.html", url=url), {"Refresh": f"0; url={url}"})


def _require_public_host() -> None:
    """The provider sends the browser back to the public address, which gets no cookie that another host has set."""
    url = installation.public_url()
    if request.origin and urlsplit(request.origin).hostname != urlsplit(url).hostname:
        raise Invalid(_("Single sign-on works only at the public address. Open %(url)s and try again.", url=url))


def _finish(attempt: Attempt) -> Any:
    if not (code := request.args.get("code")):
        reason = request.args.get("error", "no code")[:80]
        if reason == "access_denied":
            raise Forbidden(_("The sign-in was cancelled, or the provider does not allow you to use Crewhall."))
        raise Forbidden(_("The provider did not complete the sign-in (%(reason)s).", reason=reason))
    purpose, claims = attempt.purpose, oidc_attempts.redeem(attempt, code)
    if purpose.user_id:
        if (user := require_user()).id != purpose.user_id:
            raise Unauthorized(_("Sign in first."))
        identities.link(user, claims)
        return redirect_success(_("The sign-in worked, and your account is linked."), purpose.destination)
    if purpose.reset_token:
        sign_in(admission.recover(claims, purpose.reset_token))
    else:
        sign_in(admission.admit(claims, purpose.invitation_token))
    return redirect_page(purpose.destination)
