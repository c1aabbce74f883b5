"""A browser's trip to the OpenID Connect provider and back. Workers make the calls (`jobs/oidc.py`)."""

from typing import NamedTuple

from webapp.core.accounts import oidc
from webapp.core.accounts.identities import Claims
from webapp.infra import crypto, random_tokens
from webapp.infra.errors import Conflict
from webapp.infra.redis import bus, job_queue
from webapp.infra.redis.throttle import Throttle
from webapp.infra.text.i18n import _

LIFETIME_SECONDS = 900
_THROTTLE = Throttle("oidc", attempts=120, seconds=60)


class Purpose(NamedTuple):
    """Why the person set out. With none of the last three fields, it is only to sign in."""

    origin: str  # the page to return to after a refusal
    destination: str
    invitation_token: str | None = None
    reset_token: str | None = None  # link the user whom an administrator issued it for
    user_id: int | None = None  # link this user, who is signed in


class Attempt(NamedTuple):
    purpose: Purpose
    fingerprint: str
    nonce: str
    code_verifier: str


def begin(purpose: Purpose, browser: str, address: str) -> str:
    """Return the URL of the provider's sign-in page. `browser` is a secret that only the person's cookie holds."""
    client = oidc.get_provider().client
    _THROTTLE.hit(address)
    started = job_queue.call("oidc.authorize", client=list(client), redirect_uri=oidc.redirect_uri())
    attempt = [list(purpose), client.fingerprint, started["nonce"], started["code_verifier"]]
    bus.client().set(_key(browser, started["state"]), crypto.seal(attempt), ex=LIFETIME_SECONDS)
    return str(started["url"])


def take(browser: str, state: str) -> Attempt | None:
    """An attempt is given out once, and only to the browser that began it."""
    key = _key(browser, state)
    sealed = None
    with bus.best_effort():  # a Redis that is away has lost the attempt
        sealed, _deleted = bus.client().pipeline().get(key).delete(key).execute()
    if sealed is None:
        return None
    purpose, *rest = crypto.unseal(sealed.decode())
    return Attempt(Purpose(*purpose), *rest)


def redeem(attempt: Attempt, code: str) -> Claims:
    client = oidc.get_provider().client
    if client.fingerprint != attempt.fingerprint:  # the code may be another provider's
        raise Conflict(_("The sign-in settings were changed meanwhile. Try again."))
    person = job_queue.call(
        "oidc.redeem",
        client=list(client),
        redirect_uri=oidc.redirect_uri(),
        code=code,
        code_verifier=attempt.code_verifier,
        nonce=attempt.nonce,
    )
    return Claims(issuer=client.issuer, fingerprint=attempt.fingerprint, **person)


def _key(browser: str, state: str) -> str:
    return f"{bus.PREFIX}oidc:{random_tokens.digest(f'{browser} {state}')}"
