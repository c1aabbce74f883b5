"""Turns passwords off for everyone, in a way that leaves an administrator able to sign in."""

from sqlalchemy import select

from webapp.core.accounts import audit, identities, oidc, passwords, users
from webapp.core.accounts.access import Actor, Right
from webapp.core.accounts.users import User
from webapp.infra.db import options, store
from webapp.infra.errors import Conflict
from webapp.infra.text.i18n import _


def has_tested_provider(actor: Actor) -> bool:
    """Whether this person has signed in through the provider since its settings last changed."""
    provider, identity = oidc.find_provider(), identities.find_for(actor.user_id or 0)
    return bool(provider and identity and identity.fingerprint == provider.client.fingerprint)


def turn_off(actor: Actor) -> None:
    """The hashes are kept, so everyone's password works again after `turn_on`."""
    actor.require(Right.WRITE_SYSTEM)
    with store.transaction():
        passwords.lock_switch()
        if not has_tested_provider(actor):
            raise Conflict(_("Test the sign-in with your own account first, so that you cannot be locked out."))
        user = users.get(actor.user_id or 0)
        if not (user.is_admin and user.is_active):  # another administrator changed that during this request
            raise Conflict(_("Only an administrator can do this."))
        _switch(actor, on=False)


def turn_on(actor: Actor) -> None:
    actor.require(Right.WRITE_SYSTEM)
    with store.transaction():
        passwords.lock_switch()
        _switch(actor, on=True)


def require_other_administrator(user_id: int) -> None:
    """Raise `Conflict` if passwords are off, and no administrator but this user could sign in."""
    others = select(User.id).where(User.is_admin, User.disabled_at.is_(None), User.id != user_id)
    if not passwords.are_on() and store.first(others.where(User.id.in_(identities.select_linked_users()))) is None:
        raise Conflict(_("Passwords are off, and no other administrator has linked their account to sign in with."))


def _switch(actor: Actor, *, on: bool) -> None:
    if passwords.are_on() != on:
        options.put(passwords.OPTION, on)
        changes = audit.differences((_("Passwords"), not on, on))
        audit.record(actor, "password.turned_on" if on else "password.turned_off", "all users", changes)
