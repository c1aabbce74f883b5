"""The JWTs that an API key is exchanged for. A token always has its key's current rights."""

import functools
import secrets
import time
from typing import Any, NamedTuple

import jwt

from webapp.core.accounts import keys
from webapp.core.accounts.access import Actor
from webapp.infra import clock, crypto
from webapp.infra.errors import Unauthorized
from webapp.infra.text.i18n import _

LIFETIME_SECONDS = 86_400


class IssuedToken(NamedTuple):
    token: str
    csrf_token: str
    expires_at: int


def issue(actor: Actor) -> IssuedToken:
    csrf_token, expires = secrets.token_hex(16), int(time.time()) + LIFETIME_SECONDS
    claims = {"sub": actor.key_id, "gen": actor.generation, "csrf": csrf_token, "exp": expires}
    return IssuedToken(jwt.encode(claims, crypto.key_for("token"), "HS256"), csrf_token, expires * clock.SECOND)


def read(token: str) -> tuple[Actor, str]:
    """The token's actor, and the CSRF token that goes with it."""
    claims = _decode_claims(token, crypto.key_for("token"))
    if claims["exp"] <= time.time():
        raise Unauthorized(_("This token has expired. Exchange the key for a new one."))
    return keys.actor_of(claims["sub"], claims["gen"]), claims["csrf"]


@functools.lru_cache(maxsize=4096)
def _decode_claims(token: str, secret: bytes) -> dict[str, Any]:
    try:
        return jwt.decode(token, secret, ["HS256"], options={"verify_exp": False})
    except jwt.InvalidTokenError:
        raise Unauthorized(_("This token is not valid. Exchange a project key for one.")) from None
