"""The people whom the agent form offers as approvers."""

from collections.abc import Collection

from sqlalchemy import select

from webapp.core.accounts.access import ROLE_RIGHTS, Actor, Right, Role
from webapp.core.accounts.members import Member
from webapp.core.accounts.users import User
from webapp.infra.db import store
from webapp.infra.text.i18n import _


def list_options(actor: Actor, named: Collection[str]) -> list[tuple[str, str, str]]:
    """The address, name and hint of each person. Those already named come first, and stay whoever they are."""
    actor.require(Right.READ_AGENTS)
    members = select(User, Member.role).join(Member).where(Member.project_id == actor.project_id)
    options = {email: (email, email, _("Not a member of this project")) for email in named}
    for user, role in store.rows(members.order_by(User.name, User.id)):
        may_write = user.is_admin or bool(ROLE_RIGHTS[Role(role)] & {Right.WRITE, Right.CHAT})
        if user.is_active and may_write:
            if user.email in options or actor.can(Right.WRITE_AGENTS):
                options[user.email] = (user.email, user.name, user.email)
        elif user.email in options:
            hint = _("%(email)s cannot approve: this person may not write in chats.", email=user.email)
            options[user.email] = (user.email, user.name, hint)
    return list(options.values())
