"""Changes users' roles. Keys and invitations that a user issued are revoked when they exceed the user's new rights."""

from dataclasses import replace

from sqlalchemy import select

from webapp.core.accounts import (
    access,
    audit,
    identities,
    invitations,
    keys,
    members,
    password_switch,
    passwords,
    sign_ins,
    users,
)
from webapp.core.accounts.access import ROLE_RIGHTS, Actor, Right, Role
from webapp.core.accounts.members import Member
from webapp.core.accounts.projects import Project
from webapp.core.accounts.users import User
from webapp.infra import clock
from webapp.infra.db import store
from webapp.infra.errors import Conflict, NotFound
from webapp.infra.signals import Signal
from webapp.infra.text.i18n import _

user_deleted = Signal[[User]]()


def change(actor: Actor, user_id: int, role: Role) -> None:
    actor.require(Right.MANAGE)
    with store.transaction():
        member, user = _get_member_for_change(actor, user_id, stays_owner=role == Role.OWNER)
        audit.record(actor, "member.changed", user.email, audit.differences((_("Role"), member.role, str(role))))
        member.role = role
        store.save(member)
        if role != Role.OWNER and not user.is_admin:
            _revoke_grants(actor, user, actor.project_id, ROLE_RIGHTS[role])


def remove_member(actor: Actor, user_id: int) -> None:
    """Owners remove anyone, and everyone may leave."""
    if user_id != actor.user_id:
        actor.require(Right.MANAGE)
    with store.transaction():
        member, user = _get_member_for_change(actor, user_id, stays_owner=False)
        store.remove(member)
        audit.record(actor, "member.removed", user.email)
        if not user.is_admin:  # who keeps every right here
            _revoke_grants(actor, user, actor.project_id)


def set_admin(actor: Actor, user_id: int, is_admin: bool) -> None:
    with store.transaction():
        user = _get_user_for_change(actor, user_id, stays_admin=is_admin)
        if user.is_admin == is_admin:
            return
        user.is_admin = is_admin
        store.save(user)
        audit.record(actor, "user.promoted" if is_admin else "user.demoted", user.email)
        if not is_admin:
            roles = {row.project_id: row.role for row in store.scalars(select(Member).where(Member.user_id == user.id))}
            for project_id in _projects_with_grants(user):
                remaining_rights = ROLE_RIGHTS[Role(roles[project_id])] if project_id in roles else frozenset()
                _revoke_grants(actor, user, project_id, remaining_rights)
            access.announce_change()


def disable(actor: Actor, user_id: int) -> None:
    with store.transaction():
        user = _get_user_for_change(actor, user_id, stays_admin=False)
        user.disabled_at, user.link_number = clock.now(), user.link_number + 1
        store.save(user)
        audit.record(actor, "user.disabled", user.email)
        sign_ins.end_all(user.id)
        _revoke_grants(actor, user, None)


def enable(actor: Actor, user_id: int) -> None:
    with store.transaction():
        user = _get_user_for_change(actor, user_id, stays_admin=True)
        user.disabled_at = None
        store.save(user)
        audit.record(actor, "user.enabled", user.email)


def delete_user(actor: Actor, user_id: int) -> None:
    """The account and its memberships go. What the person wrote in projects stays there, under their name."""
    with store.transaction():
        disable(actor, user_id)
        user = users.get(user_id)
        for project in members.list_projects(user):
            try:
                store.remove(
                    _get_member_for_change(replace(actor, project_id=project.id), user_id, stays_owner=False)[0]
                )
            except Conflict:
                message = _(
                    "This person is the only owner of “%(name)s”. Make someone else an owner first.", name=project.name
                )
                raise Conflict(message) from None
        audit.record(actor, "user.deleted", user.email)
        identities.forget(user)
        user.email, user.name, user.password_hash, user.is_admin = f"deleted {user.id}", "", "", False
        user.deleted_at = clock.now()
        store.save(user)
        user_deleted.send(user)


def _revoke_grants(
    actor: Actor, user: User, project_id: str | None, remaining_rights: frozenset[Right] = frozenset()
) -> None:
    keys.revoke_issued(actor, user.id, project_id, remaining_rights)
    if Right.MANAGE not in remaining_rights:
        invitations.cancel_issued(user.id, project_id)
    access.announce_change()


def _projects_with_grants(user: User) -> list[str]:
    tables = (keys.Key, invitations.Invitation)
    with_keys, with_invitations = (select(table.project_id).where(table.issued_by == user.id) for table in tables)
    return [row[0] for row in store.rows(with_keys.union(with_invitations))]


def _get_member_for_change(actor: Actor, user_id: int, *, stays_owner: bool) -> tuple[Member, User]:
    """Load a member and their user. Raises `Conflict` if the change would leave the project without an owner."""
    # The project's row is locked, so that two owners cannot each remove the other.
    store.first(select(Project.id).where(Project.id == actor.project_id).with_for_update(key_share=True))
    user = users.get(user_id)
    member = store.find(Member, (actor.project_id, user.id))
    if member is None:
        raise NotFound(_("This person is not a member of the project."))
    owners = select(User.id).join(Member).where(Member.project_id == actor.project_id, Member.role == Role.OWNER)
    other_owners = owners.where(User.id != user_id, User.disabled_at.is_(None))
    if member.role == Role.OWNER and not stays_owner and store.first(other_owners) is None:
        raise Conflict(_("A project needs an owner. Make someone else an owner first."))
    return member, user


def _get_user_for_change(actor: Actor, user_id: int, *, stays_admin: bool) -> User:
    """Load a user. Raises `Conflict` if the change would leave the installation without an administrator."""
    actor.require(Right.WRITE_SYSTEM)
    passwords.lock_switch()
    active = select(User.id).where(User.is_admin, User.disabled_at.is_(None))
    if store.scalars(active.order_by(User.id).with_for_update(key_share=True)) == [user_id] and not stays_admin:
        raise Conflict(_("Crewhall needs an administrator. Make someone else an administrator first."))
    if not stays_admin:
        password_switch.require_other_administrator(user_id)
    return users.get(user_id)
