"""Browser sessions. Each has a row, so that it can be revoked on the server."""

from sqlalchemy import ForeignKey, bindparam, delete, select
from sqlalchemy.orm import Mapped, mapped_column

from webapp.core.accounts import access, keys, members, passwords, users
from webapp.core.accounts.access import Actor
from webapp.core.accounts.users import User
from webapp.infra import clock
from webapp.infra.db import store
from webapp.infra.db.columns import Base, Now, Uuid
from webapp.infra.db.query import Query
from webapp.infra.errors import NotFound, Unauthorized
from webapp.infra.redis.throttle import Throttle
from webapp.infra.text.i18n import _

LIFETIME = 30 * clock.DAY
PASSWORD_THROTTLE = Throttle("password", attempts=10, seconds=300)
ADDRESS_THROTTLE = Throttle("sign-in", attempts=120, seconds=60)


class SignIn(Base):
    """The session cookie is signed, so knowing a row's id is not enough to sign in."""

    __tablename__ = "sign_ins"

    id: Mapped[Uuid]
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"), index=True)
    created_at: Mapped[Now]


_USER = Query(
    lambda: (
        select(User.__table__)
        .join(SignIn)
        .where(SignIn.id == bindparam("sign_in"), SignIn.created_at > bindparam("since"), User.disabled_at.is_(None))
    )
)


def check_password(email: str, password: str, address: str) -> User:
    """Return the user with these credentials.

    Attempts are limited per IP address, so that an attacker cannot lock the account's owner out.
    """
    passwords.require_on()
    throttle_key = f"{address} {users.normalize_email(email)}"
    ADDRESS_THROTTLE.hit(address)
    PASSWORD_THROTTLE.hit(throttle_key)
    user = users.find_by_email(email)
    if not passwords.matches(user.password_hash if user else None, password) or user is None:
        raise Unauthorized(_("The e-mail address or the password is wrong."))
    PASSWORD_THROTTLE.forget(throttle_key)
    require_active(user)
    return user


def require_active(user: User) -> None:
    if not user.is_active:
        raise Unauthorized(_("This account is disabled. Ask an administrator to enable it."))


def begin(user: User) -> None:
    with store.transaction():
        store.execute(delete(SignIn).where(SignIn.user_id == user.id, SignIn.created_at < clock.now() - LIFETIME))
        store.save(sign_in := SignIn(user_id=user.id))
    user.sign_in = sign_in.id


def find_user(sign_in: str) -> User | None:
    """Return a read-only copy of the session's user. To change the user, load them with `users.get`."""
    row = _USER.first(sign_in=sign_in, since=clock.now() - LIFETIME)
    return User(**row._asdict(), sign_in=sign_in) if row else None


def end(sign_in: str) -> None:
    store.execute(delete(SignIn).where(SignIn.id == sign_in))
    access.announce_change()


def end_all(user_id: int, keep: str | None = None) -> None:
    store.execute(delete(SignIn).where(SignIn.user_id == user_id, SignIn.id != (keep or "")))
    access.announce_change()


def still_allowed(actor: Actor) -> bool:
    """Whether the reader of an open stream still has every right that they opened it with."""
    try:
        if actor.key_id:
            return keys.actor_of(actor.key_id, actor.generation).rights >= actor.rights
        user = find_user(actor.sign_in) if actor.sign_in else None
        return user is not None and members.actor_for(user, actor.project_id).rights >= actor.rights
    except (Unauthorized, NotFound):
        return False
