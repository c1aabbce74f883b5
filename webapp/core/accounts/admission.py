"""Decides who gets in, and as which user, once the OpenID Connect provider has said who they are."""

from sqlalchemy import update

from webapp.core.accounts import audit, identities, invitations, members, oidc, profile, sign_ins, users
from webapp.core.accounts.access import Actor, Role
from webapp.core.accounts.identities import Claims
from webapp.core.accounts.projects import Project
from webapp.core.accounts.users import User
from webapp.infra.db import store
from webapp.infra.errors import Conflict, Forbidden, Invalid
from webapp.infra.text import names, texts
from webapp.infra.text.i18n import _


def admit(claims: Claims, invitation_token: str | None = None) -> User:
    """Return the linked user, or a new one if an invitation or their domain lets them join."""
    with store.transaction():
        store.advisory_lock(f"identity {claims.subject}")  # two tabs must not both create the account
        joining, project = oidc.get_provider().joining, None
        if user := identities.find_user(claims):
            sign_ins.require_active(user)
        else:
            project = _find_default_project(claims, joining)
            user = _add_user(claims, may_join=bool(project or invitation_token))
        identities.link(user, claims)
        if invitation_token:
            invitations.accept(invitation_token, user)
        if project:
            members.join(user, project.id, Role(joining.role))
            if not invitation_token:
                users.record_visit(user, project.id)
    return user


def recover(claims: Claims, reset_token: str) -> User:
    """Use up an administrator's link. The identity replaces the user's password, other identity and sign-ins."""
    with store.transaction():
        store.advisory_lock(f"reset {reset_token}")
        user = profile.get_user_by_reset_token(reset_token)
        identities.link(user, claims, replace=True)
        store.execute(update(User).filter_by(id=user.id).values(password_hash="", link_number=User.link_number + 1))
        if user.password_hash:
            audit.record(users.actor_of(user), "password.removed", user.email)
        sign_ins.end_all(user.id)
    return user


def _find_default_project(claims: Claims, joining: oidc.Joining) -> Project | None:
    is_welcome = claims.verified_domain in joining.domains and not identities.was_deleted(claims)
    return joining.find_project() if is_welcome else None


def _add_user(claims: Claims, *, may_join: bool) -> User:
    try:
        user = users.draft(claims.email, None, texts.one_line(claims.name)[: names.MAX_LENGTH])
    except Invalid:
        raise Forbidden(_("The provider did not give your e-mail address. Tell an administrator.")) from None
    if claims.verified_domain and users.find_by_email(user.email):
        # Crewhall does not verify addresses, so a stranger may have made that account to catch this person's chats.
        raise Conflict(
            _(
                "There is already an account for %(email)s. Sign in to it and link it under Your account, "
                "or ask an administrator for a sign-in link.",
                email=user.email,
            )
        )
    if may_join:
        return users.add(Actor.system(""), user)
    if claims.verified_domain:
        raise Forbidden(_("%(email)s has no account here. Ask for an invitation.", email=user.email))
    raise Forbidden(
        _(
            "The provider does not vouch for %(email)s. Ask for an invitation, or if you have an account, "
            "link it under Your account.",
            email=user.email,
        )
    )
