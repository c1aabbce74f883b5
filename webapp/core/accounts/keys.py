"""API keys, with which programs act in a project."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from sqlalchemy import ForeignKey, Index, Select, bindparam, select, update
from sqlalchemy.orm import Mapped, mapped_column

from webapp.core.accounts import access, audit, members
from webapp.core.accounts.access import KEY_RIGHTS, Actor, Right
from webapp.core.accounts.users import User
from webapp.infra import clock, random_tokens
from webapp.infra.db import paging, store
from webapp.infra.db.columns import Base, InProject, Now, Uuid
from webapp.infra.db.query import Query
from webapp.infra.errors import Forbidden, Invalid, NotFound, Unauthorized
from webapp.infra.text import names
from webapp.infra.text.i18n import _

LAST_USED_UPDATE_INTERVAL = 60 * clock.SECOND


class Key(Base):
    """A revoked key keeps its row, because tasks refer to it."""

    __tablename__ = "keys"
    __table_args__ = (Index(None, "project_id", "created_at"),)

    id: Mapped[Uuid]
    project_id: Mapped[InProject]
    name: Mapped[str]
    secret_hash: Mapped[str] = mapped_column(unique=True)
    ending: Mapped[str]  # the secret's last characters, to tell keys apart
    rights: Mapped[list[str]]
    generation: Mapped[int] = mapped_column(default=1)
    issued_by: Mapped[int | None] = mapped_column(ForeignKey("users.id"), index=True)
    last_used_at: Mapped[int | None]
    revoked_at: Mapped[int | None]
    created_at: Mapped[Now]


def _select_active(*columns: Any) -> Select[Any]:
    return select(*columns).where(Key.revoked_at.is_(None))


_ACTOR_COLUMNS = (Key.id, Key.project_id, Key.name, Key.rights, Key.generation, Key.last_used_at)
_BY_SECRET = Query(lambda: _select_active(*_ACTOR_COLUMNS).where(Key.secret_hash == bindparam("hash")))
_BY_ID = Query(lambda: _select_active(*_ACTOR_COLUMNS).where(Key.id == bindparam("key_id")))
_UPDATE_LAST_USED = Query(
    lambda: update(Key).where(Key.id == bindparam("key_id")).values(last_used_at=bindparam("now"))
)


def authenticate(secret: str) -> Actor:
    return _authenticate_row(_BY_SECRET.first(hash=random_tokens.digest(secret.strip())))


def actor_of(key_id: str, generation: int) -> Actor:
    """Return the actor for a token's key.

    Raises `Unauthorized` if the key was revoked, or rotated since `generation`.
    """
    row = _BY_ID.first(key_id=key_id)
    return _authenticate_row(row if row and row.generation == generation else None)


def _authenticate_row(row: Any) -> Actor:
    if row is None:
        raise Unauthorized(_("This key is wrong, or it was revoked or rotated."))
    if (now := clock.now()) - (row.last_used_at or 0) > LAST_USED_UPDATE_INTERVAL:
        with store.transaction(durable=False):
            _UPDATE_LAST_USED.run(key_id=row.id, now=now)
    return Actor(row.project_id, row.name, frozenset(map(Right, row.rights)), key_id=row.id, generation=row.generation)


def create(actor: Actor, name: str, permissions: Iterable[str]) -> tuple[Key, str]:
    """Return the new key and its secret. Only the secret's hash is stored, so it cannot be shown again."""
    actor.require(Right.MANAGE)
    key = Key(project_id=actor.project_id, name=names.validate(name), rights=_validate_permissions(actor, permissions))
    with store.transaction():
        secret = _issue_secret(actor, key)
        audit.record(actor, "key.created", key.name)
    return key, secret


def rotate(actor: Actor, key_id: str) -> tuple[Key, str]:
    with store.transaction():
        key = get(actor, key_id)
        _validate_permissions(
            actor, key.rights
        )  # the actor receives the new secret, so must already have the key's rights
        key.generation += 1
        secret = _issue_secret(actor, key)
        audit.record(actor, "key.rotated", key.name)
        access.announce_change()
    return key, secret


def change(actor: Actor, key_id: str, name: str, permissions: Iterable[str]) -> None:
    with store.transaction():
        key = get(actor, key_id)
        _validate_permissions(actor, key.rights)
        name, rights = names.validate(name), _validate_permissions(actor, permissions)
        changes = audit.differences((_("Name"), key.name, name), (_("Permissions"), key.rights, rights))
        key.name, key.rights = name, rights
        store.save(key)
        audit.record(actor, "key.changed", key.name, changes)
        access.announce_change()


def revoke(actor: Actor, key_id: str) -> None:
    with store.transaction():
        _revoke(actor, get(actor, key_id))


def revoke_issued(actor: Actor, user_id: int, project_id: str | None = None, kept: Iterable[str] = ()) -> None:
    """Revoke the keys that a user issued, in one project or in all, that grant more than the rights in `kept`."""
    issued = _select_active(Key).where(Key.issued_by == user_id)
    for key in store.scalars(issued.where(Key.project_id == project_id) if project_id else issued):
        if not set(key.rights).issubset(kept):
            _revoke(replace(actor, project_id=key.project_id), key)


def require_issuer_manages(actor: Actor) -> None:
    """For what only owners may do on a page: a key does it in its issuer's name, while that person still could."""
    issuer = store.first(select(User).join(Key, Key.issued_by == User.id).where(Key.id == actor.key_id))
    if issuer and not members.actor_for(issuer, actor.project_id).can(Right.MANAGE):
        raise Forbidden(_("The person who issued this key is no longer an owner. Have an owner rotate it."))


def page(actor: Actor, number: int) -> paging.Page:
    """Rows of a key and the name of its issuer, newest first."""
    actor.require(Right.MANAGE)
    statement = _select_active(Key, User.name).outerjoin(User).where(Key.project_id == actor.project_id)
    return paging.page(statement.order_by(Key.created_at.desc()), number)


def get(actor: Actor, key_id: str) -> Key:
    actor.require(Right.MANAGE)
    found = store.first(
        _select_active(Key).where(Key.id == key_id, Key.project_id == actor.project_id).with_for_update()
    )
    if found is None:
        raise NotFound(_("This key does not exist, or it was revoked."))
    return found


def _issue_secret(actor: Actor, key: Key) -> str:
    secret = f"proj_{key.project_id}_{random_tokens.generate()}"
    key.secret_hash, key.ending, key.issued_by = random_tokens.digest(secret), secret[-4:], actor.user_id
    store.save(key)
    return secret


def _revoke(actor: Actor, key: Key) -> None:
    key.revoked_at = clock.now()
    store.save(key)
    audit.record(actor, "key.revoked", key.name)
    access.announce_change()


def _validate_permissions(actor: Actor, permissions: Iterable[str]) -> list[str]:
    wanted = set(permissions)
    if not wanted:
        raise Invalid(_("Choose at least one permission."), field="permissions")
    if unknown := wanted - KEY_RIGHTS:
        message = _(
            "%(name)s is not a permission. Choose from: %(choices)s.",
            name=min(unknown),
            choices=", ".join(sorted(KEY_RIGHTS)),
        )
        raise Invalid(message, field="permissions")
    for permission in wanted:
        actor.require(Right(permission))
    return [right.value for right in Right if right in wanted]
