"""The first administrator and the first project."""

import hmac

from webapp.core import clock, crypto, installation, options, projects, store, tickets, users
from webapp.core.access import Actor
from webapp.core.errors import Conflict, Forbidden
from webapp.core.i18n import _
from webapp.core.projects import Project
from webapp.core.users import User

FIRST_PROJECT = _("My team")


def link() -> str | None:
    """The address of the set-up page, until it has been used."""
    return None if users.any_exist() else f"{installation.public_url()}/setup?token={_token()}"


def check_token(token: str) -> None:
    if not hmac.compare_digest(tickets.digest(token), tickets.digest(_token())):
        raise Forbidden(_("Crewhall is not set up yet. Open the set-up link that it printed when it started."))


def require_fresh() -> None:
    if users.any_exist():
        raise Conflict(_("Crewhall is already set up. Sign in, or add a person with: crewhall users add EMAIL"))


def complete(draft: User, project_name: str) -> Project:
    with store.transaction():
        options.put("set_up_at", clock.now())  # a second set-up waits here for the first, and then sees its user
        require_fresh()
        draft.is_admin = True
        return projects.create(users.add(Actor.system(""), draft), project_name)


def _token() -> str:
    return crypto.key_for("set-up").hex()[:32]
