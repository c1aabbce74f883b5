"""People who can sign in."""

import re

from sqlalchemy import select, update
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Mapped, mapped_column

from webapp.core.accounts import audit, passwords
from webapp.core.accounts.access import SYSTEM_RIGHTS, Actor, Right
from webapp.infra.db import paging, store
from webapp.infra.db.columns import Base, Now, Serial
from webapp.infra.errors import Conflict, Invalid, NotFound
from webapp.infra.text import names
from webapp.infra.text.i18n import _

_EMAIL = re.compile(r"""[^@\s<>()[\],;:"\\]{1,64}@(?=.{1,189}$)[\w-]+(\.[\w-]+)*""")


class User(Base):
    __tablename__ = "users"
    __allow_unmapped__ = True

    id: Mapped[Serial]
    email: Mapped[str] = mapped_column(unique=True)
    name: Mapped[str]
    password_hash: Mapped[str]  # empty for a user who has no password
    is_admin: Mapped[bool] = mapped_column(default=False)
    language: Mapped[str | None]
    zone: Mapped[str | None]
    last_project_id: Mapped[str | None]
    disabled_at: Mapped[int | None]
    deleted_at: Mapped[int | None]  # the row stays, emptied, so that nobody else ever gets its id
    link_number: Mapped[int] = mapped_column(server_default="0")  # only the password link with this number works
    created_at: Mapped[Now]

    sign_in: str | None = None  # the sign-in that this request came with

    # Flask-Login requires these attributes.
    is_authenticated, is_anonymous = True, False

    @property
    def is_active(self) -> bool:
        return self.disabled_at is None

    def get_id(self) -> str | None:
        return self.sign_in


def actor_of(user: User) -> Actor:
    """Return the user's actor for installation-wide actions, outside any project."""
    return Actor("", user.name, SYSTEM_RIGHTS if user.is_admin else frozenset(), user.id, sign_in=user.sign_in)


def draft(email: str, password: str | None, name: str = "", *, is_admin: bool = False) -> User:
    """Return a validated, unsaved user. Hashing is slow, so call this before a transaction opens."""
    if password is not None:
        passwords.require_on()
    email = _validate_email(email)
    name = names.validate(name.strip() or email.partition("@")[0])
    password_hash = "" if password is None else passwords.make_hash(password)
    return User(email=email, name=name, password_hash=password_hash, is_admin=is_admin)


def add(actor: Actor, user: User) -> User:
    actor.require(Right.WRITE_SYSTEM)
    with store.transaction():
        _save(user)
        audit.record(actor, "user.added", user.email)
    return user


def change(actor: Actor, user_id: int, email: str, name: str) -> None:
    actor.require(Right.WRITE_SYSTEM)
    with store.transaction():
        user, email, name = get(user_id), _validate_email(email), names.validate(name)
        changes = audit.differences((_("E-mail"), user.email, email), (_("Name"), user.name, name))
        user.link_number += email != user.email  # a link may have gone to the wrong address
        user.email, user.name = email, name
        _save(user)
        audit.record(actor, "user.changed", email, changes)


def _save(user: User) -> None:
    email = user.email
    try:
        store.save(user)
    except IntegrityError:
        raise Conflict(_("There is already an account for %(email)s.", email=email), field="email") from None


def is_email(text: str) -> bool:
    return bool(_EMAIL.fullmatch(text)) and text.isprintable()


def _validate_email(email: str) -> str:
    if not is_email(email := normalize_email(email)):
        raise Invalid(_("Enter an e-mail address, such as name@example.com."), field="email")
    return email


def get(user_id: int) -> User:
    if user_id < 2**63 and (user := store.find(User, user_id)) and not user.deleted_at:
        return user
    raise NotFound(_("There is no such user."))


def find_by_email(email: str) -> User | None:
    return store.first(select(User).filter_by(email=normalize_email(email), deleted_at=None))


def get_by_email(email: str) -> User:
    if user := find_by_email(email):
        return user
    raise NotFound(_("There is no account for %(email)s.", email=email), field="email")


def page(actor: Actor, search: str, number: int) -> paging.Page:
    actor.require(Right.READ_SYSTEM)
    matching = User.email.icontains(search, autoescape=True) | User.name.icontains(search, autoescape=True)
    return paging.page(select(User).where(matching, User.deleted_at.is_(None)).order_by(User.email), number)


def require_password_fallback(actor: Actor, field: str | None = None) -> None:
    """A change that may break single sign-on must not lock out the administrator who makes it."""
    if not passwords.are_on():
        raise Conflict(_("Turn passwords on first. Otherwise this change could lock everyone out."), field=field)
    if actor.user_id and not get(actor.user_id).password_hash:
        message = _("You have no password, so this change could lock you out. Reset your password under Users.")
        raise Conflict(message, field=field)


def any_exist() -> bool:
    return store.first(select(User.id)) is not None


def record_visit(user: User, project_id: str) -> None:
    if user.last_project_id != project_id:
        with store.transaction(durable=False):
            store.execute(update(User).where(User.id == user.id).values(last_project_id=project_id))


def normalize_email(email: str) -> str:
    return email.strip().lower()
