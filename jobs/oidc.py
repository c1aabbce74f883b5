"""The calls to the OpenID Connect provider. Nothing is cached, so its new keys and addresses count at once."""

import contextlib
import logging
from collections.abc import Iterator, Mapping
from typing import Any

import orjson

from jobs.net import client as http
from jobs.net.guard import Rules
from jobs.registry import job
from webapp.core.accounts import oidc
from webapp.core.files import MB
from webapp.infra import crypto, hosts
from webapp.infra.errors import Invalid, Problem, Upstream
from webapp.infra.text.i18n import _

log = logging.getLogger(__name__)

GOOGLE = "https://accounts.google.com"
MAX_SUBJECT = 255  # OpenID Connect Core, section 2
SECONDS = 7  # for each request: a sign-in makes four, and the page waits 30 seconds for them
_ENDPOINTS = ("authorization_endpoint", "token_endpoint", "jwks_uri")


@job("oidc.discover")
def discover(address: str) -> str:
    """Check the discovery document, and return the issuer as the provider spells it."""
    try:
        return str(_fetch_metadata(address)["issuer"])
    except Problem as problem:
        raise Invalid(problem.message, field="issuer") from None


@job("oidc.authorize")
def authorize(client: list[str], redirect_uri: str) -> dict[str, str]:
    """Return the `url` of the provider's sign-in page, with the `state`, `nonce` and `code_verifier` behind it."""
    with _relying_party(oidc.Client(*client)) as party:
        return dict(party.create_authorization_url(redirect_uri))


@job("oidc.redeem")
def redeem(client: list[str], redirect_uri: str, code: str, code_verifier: str, nonce: str) -> dict[str, str]:
    """Exchange the code for an ID token, validate that, and describe its person. No token leaves this function."""
    registration = oidc.Client(*client)
    issuer = registration.issuer
    spellings = [issuer, issuer.removeprefix("https://")] if issuer == GOOGLE else [issuer]
    with _relying_party(registration) as party:
        token = party.fetch_access_token(redirect_uri, code=code, code_verifier=code_verifier)
        claims = party.parse_id_token(token, nonce, {"iss": {"values": spellings}}) or {}
    if not 0 < len(_text(claims, "sub")) <= MAX_SUBJECT:
        raise Upstream(_("The provider did not say who you are. Tell an administrator."))
    sources = [claims]
    if not _is_verified(claims) and "userinfo_endpoint" in party.server_metadata:  # some leave the address to it
        try:
            sources.append(party.userinfo(token=token | {"userinfo": claims}))
        except Exception as error:  # a linked user needs nothing from there
            log.warning("The OpenID Connect provider's userinfo could not be read: %s", error)
    return describe_person(issuer, sources)


def describe_person(issuer: str, sources: list[Mapping[str, Any]]) -> dict[str, str]:
    """`sources` are the ID token's claims, and perhaps the userinfo. An address is verified only by its own source."""
    best = max(sources, key=lambda claims: (_is_verified(claims), bool(_text(claims, "email"))))
    email, domain = _text(best, "email"), ""
    if _is_verified(best):
        # Anyone can keep a private Google account under a work address. Only `hd` shows that the company manages it.
        with contextlib.suppress(ValueError):
            domain = hosts.normalize(_text(best, "hd") if issuer == GOOGLE else email.rpartition("@")[2])
    name = _text(best, "name") or _text(sources[0], "name")
    return {"subject": sources[0]["sub"], "email": email[:320], "name": name[:1000], "verified_domain": domain}


def _is_verified(claims: Mapping[str, Any]) -> bool:
    """Microsoft Entra ID sends `xms_edov` in place of the standard claim. Some providers send either as text."""
    flag = claims.get("email_verified", claims.get("xms_edov"))
    return "@" in _text(claims, "email") and str(flag).lower() in ("true", "1")


def _text(claims: Mapping[str, Any], name: str) -> str:
    return value if isinstance(value := claims.get(name), str) else ""


@contextlib.contextmanager
def _relying_party(client: oidc.Client) -> Iterator[Any]:
    """Authlib's client for the provider. What it raises inside the block becomes an `Upstream` error."""
    import httpx2
    from authlib.common.errors import AuthlibBaseError
    from authlib.integrations.base_client import BaseApp, FrameworkIntegration, OAuth2Mixin, OpenIDMixin
    from authlib.integrations.httpx_client import OAuth2Client

    class RelyingParty(OAuth2Mixin, OpenIDMixin, BaseApp):
        client_cls = OAuth2Client

    class GuardedTransport(httpx2.BaseTransport):
        def handle_request(self, request: httpx2.Request) -> httpx2.Response:
            headers = {name: value for name, value in request.headers.items() if name != "accept-encoding"}
            response = _send(client.issuer, request.method, str(request.url), headers, request.read() or None)
            content_type = {"Content-Type": response.headers.get("Content-Type", "")}
            return httpx2.Response(response.status, headers=content_type, content=response.body)

    metadata = _fetch_metadata(client.issuer)
    methods = metadata.get("token_endpoint_auth_methods_supported")
    takes_basic = not isinstance(methods, list) or "client_secret_basic" in methods
    party = RelyingParty(
        FrameworkIntegration("oidc"),
        client_id=client.id,
        client_secret=crypto.decrypt(client.encrypted_secret),
        client_kwargs={
            "scope": "openid email profile",
            "code_challenge_method": "S256",
            "token_endpoint_auth_method": "client_secret_basic" if takes_basic else "client_secret_post",
            "transport": GuardedTransport(),
            "trust_env": False,
        },
    )
    party.server_metadata = metadata
    try:
        yield party
    except (AuthlibBaseError, httpx2.HTTPError, ValueError, KeyError, TypeError) as error:  # the last three: bad JSON
        log.warning("Signing in through OpenID Connect failed: %s", error)
        reason = str(getattr(error, "error", None) or type(error).__name__)[:80]
        raise Upstream(_("The provider did not complete the sign-in (%(reason)s).", reason=reason)) from None


def _send(issuer: str, method: str, url: str, headers: dict[str, str], body: bytes | None = None) -> http.Response:
    """A provider's endpoints may be on any public host, but on no private one apart from the issuer's."""
    rules = Rules([hosts.ANY, hosts.parse_pattern(issuer)])
    return http.request(rules, method, url, headers=headers, body=body, limit=MB, seconds=SECONDS, redirects=0)


def _fetch_metadata(issuer: str) -> dict[str, Any]:
    issuer = issuer.rstrip("/")
    url, metadata = issuer + oidc.DISCOVERY_PATH, None
    with contextlib.suppress(orjson.JSONDecodeError):
        metadata = orjson.loads(_send(issuer, "GET", url, {"Accept": "application/json"}).body)
    if not (isinstance(metadata, dict) and all(_text(metadata, name) for name in ("issuer", *_ENDPOINTS))):
        raise Upstream(_("There is no OpenID Connect discovery document at %(url)s.", url=url))
    if metadata["issuer"].rstrip("/") != issuer:
        raise Upstream(_("This provider names another issuer address: %(issuer)s", issuer=metadata["issuer"][:200]))
    if not all(oidc.is_secure(metadata[name]) for name in _ENDPOINTS):
        raise Upstream(_("This provider has addresses that do not start with https://, so it is not safe to use."))
    if not oidc.is_secure(_text(metadata, "userinfo_endpoint")):
        metadata.pop("userinfo_endpoint", None)
    return metadata
