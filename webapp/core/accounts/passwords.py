"""Passwords are kept as Argon2 hashes, made in a thread so that other requests go on meanwhile."""

import functools
import unicodedata
from typing import TYPE_CHECKING

from webapp.infra.db import options, store
from webapp.infra.db.columns import storable
from webapp.infra.errors import Forbidden, Invalid
from webapp.infra.process import threads
from webapp.infra.text.i18n import _

if TYPE_CHECKING:
    from argon2 import PasswordHasher

MIN_LENGTH, MAX_LENGTH = 10, 1000
OPTION = "passwords"  # `password_switch.py` sets it


def are_on() -> bool:
    return bool(options.get(OPTION, True))


def require_on() -> None:
    if not are_on():
        raise Forbidden(_("Passwords are turned off here. Use single sign-on."))


def lock_switch() -> None:
    """Keep passwords from being turned on or off until the open transaction ends."""
    store.advisory_lock(OPTION)


def make_hash(password: str) -> str:
    if len(password) < MIN_LENGTH:
        raise Invalid(_("Choose a password of at least %(limit)s characters.", limit=MIN_LENGTH), field="password")
    if len(password) > MAX_LENGTH:
        raise Invalid(_("Use at most %(limit)s characters.", limit=MAX_LENGTH), field="password")
    return threads.run(_hasher().hash, _normalize(password))


def matches(password_hash: str | None, password: str) -> bool:
    """Check a password. A missing hash takes equally long, so that timing does not reveal who has an account."""
    return len(password) <= MAX_LENGTH and threads.run(_verify, password_hash, password)


def _verify(password_hash: str | None, password: str) -> bool:
    from argon2.exceptions import VerificationError

    if not password_hash:
        _hasher().hash(_normalize(password))
        return False
    try:
        return _hasher().verify(password_hash, _normalize(password))
    except VerificationError:
        return False


def _normalize(password: str) -> str:
    """Apply NFKC, because keyboards encode accented and full-width letters in different ways."""
    return unicodedata.normalize("NFKC", storable(password))


@functools.cache
def _hasher() -> "PasswordHasher":
    from argon2 import PasswordHasher

    return PasswordHasher(time_cost=2, memory_cost=19_456, parallelism=1)  # the settings that OWASP recommends
