"""Access rules. Every route declares one, and a test walks the URL map to hold each route to its rule."""

import functools
from collections.abc import Callable
from typing import Any, Literal, TypeVar, cast

from flask import g, session
from flask_login import current_user, login_user

from webapp.core.accounts import sign_ins
from webapp.core.accounts.access import Right
from webapp.core.accounts.users import User
from webapp.infra.errors import Unauthorized
from webapp.infra.text.i18n import _

View = TypeVar("View", bound=Callable[..., Any])
Rule = Right | Literal["public", "signed in"]


def needs(right: Right) -> Callable[[View], View]:
    """The view is for an actor with this right. Its blueprint has put the actor in `g.actor`."""
    return lambda view: _guarded(view, right, lambda: g.actor.require(right))


def signed_in(view: View) -> View:
    """The view is for any person who is signed in."""
    return _guarded(view, "signed in", require_user)


def public(view: View) -> View:
    """Strangers may reach the view, which decides for itself what they see."""
    return _guarded(view, "public", lambda: None)


def require_user() -> User:
    if not current_user.is_authenticated:
        raise Unauthorized(_("Sign in first."))
    return cast(User, current_user._get_current_object())


def sign_in(user: User) -> None:
    """Remember this person in the browser's cookie."""
    sign_ins.begin(user)
    session.clear()
    session.permanent = True
    login_user(user)


def _guarded(view: View, rule: Rule, check: Callable[[], object]) -> View:
    @functools.wraps(view)
    def guarded(*args: Any, **kwargs: Any) -> Any:
        check()
        return view(*args, **kwargs)

    guarded.access = rule  # type: ignore[attr-defined]
    return cast(View, guarded)
