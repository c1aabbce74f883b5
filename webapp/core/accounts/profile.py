"""A person's own account: name, language, time zone and password."""

from itsdangerous import BadData, URLSafeTimedSerializer
from sqlalchemy import update

from webapp.core.accounts import audit, installation, passwords, sign_ins, users
from webapp.core.accounts.access import Actor, Right
from webapp.core.accounts.users import User
from webapp.infra import crypto, random_tokens
from webapp.infra.db import store
from webapp.infra.errors import Gone, Invalid, NotFound
from webapp.infra.text import locales, names
from webapp.infra.text.i18n import _

LINK_SECONDS = 3 * 86_400


def change_profile(user: User, name: str, language: str | None, zone: str | None) -> None:
    """Without a language or a zone, the browser's is used."""
    if language and language not in locales.LANGUAGES:
        raise Invalid(_("Choose one of the options."), field="language")
    if zone and zone not in locales.zones():
        raise Invalid(_("Choose one of the options."), field="zone")
    store.execute(
        update(User).where(User.id == user.id).values(name=names.validate(name), language=language, zone=zone)
    )


def change_password(user: User, current: str, password: str) -> None:
    passwords.require_on()
    sign_ins.PASSWORD_THROTTLE.hit(str(user.id))
    if not passwords.matches(user.password_hash, current):
        raise Invalid(_("This is not your current password."), field="current")
    sign_ins.PASSWORD_THROTTLE.forget(str(user.id))
    set_password(users.actor_of(user), user, password)


def set_password(actor: Actor, user: User, password: str) -> None:
    """Every other browser that is signed in as this user is signed out."""
    passwords.require_on()
    unchanged = update(User).where(User.id == user.id, User.password_hash == user.password_hash)
    change = unchanged.values(password_hash=passwords.make_hash(password))
    with store.transaction():
        if not store.execute(change):
            raise Gone(_("The password was changed a moment ago. Sign in with the new one."))
        sign_ins.end_all(user.id, keep=user.sign_in)
        audit.record(actor, "password.changed", user.email)


def password_link(actor: Actor, user: User) -> str:
    """Return a link with which the user chooses a password, or links an identity (`admission.recover`).

    It ends any earlier one, and works once, being tied to the current password.
    """
    actor.require(Right.WRITE_SYSTEM)
    with store.transaction():
        numbered = update(User).filter_by(id=user.id).values(link_number=User.link_number + 1)
        number = store.rows(numbered.returning(User.link_number))[0][0]
        audit.record(actor, "password.reset", user.email)
    token = _signer().dumps([user.id, number, random_tokens.digest(user.password_hash), actor.user_id])
    return f"{installation.public_url()}/auth/password?token={token}"


def get_user_by_reset_token(token: str) -> User:
    """Return the user that a password reset token is for. Raises `Gone` if the token is no longer valid."""
    gone = Gone(_("This link has been used or has expired. Ask an administrator for a new one."))
    try:
        user_id, number, hash_digest, issuer_id = _signer().loads(token, max_age=LINK_SECONDS)
        user, issuer = users.get(user_id), users.get(issuer_id)
    except (BadData, ValueError, NotFound):
        raise gone from None
    is_newest = (number, hash_digest) == (user.link_number, random_tokens.digest(user.password_hash))
    if not (is_newest and user.is_active and issuer.is_active and issuer.is_admin):
        raise gone
    return user


def _signer() -> URLSafeTimedSerializer:
    return URLSafeTimedSerializer(crypto.key_for("password link"))
