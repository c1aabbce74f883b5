"""The first administrator and the first project."""

import hmac

from webapp.core.accounts import installation, users
from webapp.core.accounts.access import Actor
from webapp.core.accounts.projects import Project
from webapp.core.accounts.users import User
from webapp.core.admin import project_creation
from webapp.infra import clock, crypto, random_tokens
from webapp.infra.db import options, store
from webapp.infra.errors import Conflict, Forbidden
from webapp.infra.text.i18n import _

FIRST_PROJECT = _("My team")


def link() -> str | None:
    """The address of the set-up page, until it has been used."""
    return None if users.any_exist() else f"{installation.public_url()}/setup?token={_token()}"


def check_token(token: str) -> None:
    if not hmac.compare_digest(random_tokens.digest(token), random_tokens.digest(_token())):
        raise Forbidden(_("Crewhall is not set up yet. Open the set-up link that it printed when it started."))


def require_not_set_up() -> None:
    if users.any_exist():
        raise Conflict(_("Crewhall is already set up. Sign in, or add a person with: crewhall users add EMAIL"))


def complete(draft: User, project_name: str) -> Project:
    with store.transaction():
        options.put("set_up_at", clock.now())  # a second set-up waits here for the first, and then sees its user
        require_not_set_up()
        draft.is_admin = True
        return project_creation.create_project(users.add(Actor.system(""), draft), project_name)


def _token() -> str:
    return crypto.key_for("set-up").hex()[:32]
