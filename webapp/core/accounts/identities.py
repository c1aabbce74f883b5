"""Which account at the OpenID Connect provider belongs to which user."""

from typing import NamedTuple

from sqlalchemy import PrimaryKeyConstraint, Select, UniqueConstraint, delete, func, select
from sqlalchemy.orm import Mapped, mapped_column

from webapp.core.accounts import audit, oidc, passwords, users
from webapp.core.accounts.access import Actor, Right
from webapp.core.accounts.users import User
from webapp.infra import random_tokens
from webapp.infra.db import store
from webapp.infra.db.columns import Base, OfUser
from webapp.infra.errors import Conflict
from webapp.infra.text.i18n import _


class Claims(NamedTuple):
    """What the provider said about the person who has just signed in there."""

    issuer: str
    subject: str
    email: str
    name: str
    verified_domain: str  # empty unless the provider vouches for the address
    fingerprint: str  # of the `oidc.Client` that was used


class Identity(Base):
    """The issuer and the subject identify a person. An address does not: it can be changed, or given to another."""

    __tablename__ = "identities"
    __table_args__ = (PrimaryKeyConstraint("issuer", "subject"), UniqueConstraint("user_id", "issuer"))

    issuer: Mapped[str]
    subject: Mapped[str]
    user_id: Mapped[OfUser]
    email: Mapped[str]  # only for showing which account is linked
    fingerprint: Mapped[str]  # of the `oidc.Client` with which it last signed in


class Tombstone(Base):
    """The hash of a deleted user's address or identity, so that their domain does not let them straight back in."""

    __tablename__ = "identity_tombstones"

    digest: Mapped[str] = mapped_column(primary_key=True)


def find_user(claims: Claims) -> User | None:
    return store.first(select(User).join(Identity).filter_by(issuer=claims.issuer, subject=claims.subject))


def find_for(user_id: int) -> Identity | None:
    """The user's identity at the provider that is set up now."""
    return store.first(select(Identity).filter_by(user_id=user_id, issuer=_current_issuer()))


def select_linked_users() -> Select[int]:
    return select(Identity.user_id).filter_by(issuer=_current_issuer())


def count_unlinked_users() -> int:
    unlinked = select(func.count(User.id)).where(User.disabled_at.is_(None), User.id.not_in(select_linked_users()))
    return store.first(unlinked) or 0


def link(user: User, claims: Claims, *, replace: bool = False) -> None:
    """Link the identity to the user, or note that it was used again. With `replace`, it takes the place of another."""
    key, details = (claims.issuer, claims.subject), {"email": claims.email, "fingerprint": claims.fingerprint}
    insert = store.upsert(Identity).values(issuer=claims.issuer, subject=claims.subject, user_id=user.id, **details)
    with store.transaction():
        if replace:
            store.execute(delete(Identity).filter_by(user_id=user.id, issuer=claims.issuer))
        if store.execute(insert.on_conflict_do_nothing()):
            audit.record(users.actor_of(user), "identity.linked", user.email, _describe(None, claims))
            return
        identity = store.find(Identity, key)
        if identity is None:
            raise Conflict(_("Your account is already linked to a different account at this provider."))
        if identity.user_id != user.id:
            raise Conflict(_("That account at the provider is already linked to another user of Crewhall."))
        identity.email, identity.fingerprint = claims.email, claims.fingerprint
        store.save(identity)


def unlink(actor: Actor, user_id: int) -> None:
    """Administrators unlink anyone, and everyone may unlink themselves."""
    if user_id != actor.user_id:
        actor.require(Right.WRITE_SYSTEM)
    with store.transaction():
        passwords.lock_switch()
        user = users.get(user_id)
        if not (identity := find_for(user_id)):
            return
        if not passwords.are_on() or (user_id == actor.user_id and not user.password_hash):
            raise Conflict(_("This account has no other way to sign in, so it stays linked."))
        store.remove(identity)
        audit.record(actor, "identity.unlinked", user.email, _describe(identity, None))


def forget(user: User) -> None:
    """Drop the identities of a user who is being deleted."""
    dropped = store.rows(delete(Identity).filter_by(user_id=user.id).returning(Identity.issuer, Identity.subject))
    tombstones = [{"digest": _digest(*parts)} for parts in ([user.email], *dropped)]
    store.execute(store.upsert(Tombstone).values(tombstones).on_conflict_do_nothing())


def was_deleted(claims: Claims) -> bool:
    digests = (_digest(claims.issuer, claims.subject), _digest(users.normalize_email(claims.email)))
    return store.first(select(Tombstone).where(Tombstone.digest.in_(digests))) is not None


def _digest(*parts: str) -> str:
    return random_tokens.digest(" ".join(parts))


def _current_issuer() -> str:
    provider = oidc.find_provider()
    return provider.client.issuer if provider else ""


def _describe(old: Identity | None, new: Claims | None) -> list[str]:
    before, after = (each and (each.email or each.subject) for each in (old, new))
    return audit.differences((_("Linked account"), before, after))
