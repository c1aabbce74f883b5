"""Links that let one person, or a limited number, join a project, with a new account if they have none."""

from sqlalchemy import ForeignKey, Index, delete, select
from sqlalchemy.orm import Mapped, mapped_column

from webapp.core.accounts import audit, installation, members, users
from webapp.core.accounts.access import ROLE_RIGHTS, Actor, Right, Role
from webapp.core.accounts.users import User
from webapp.infra import clock, random_tokens
from webapp.infra.db import store
from webapp.infra.db.columns import Base, InProject, Uuid
from webapp.infra.errors import Conflict, Gone, Invalid
from webapp.infra.text import names
from webapp.infra.text.i18n import _

LIFETIME = 7 * clock.DAY
MAX_OPEN = 100
MAX_USES = 10_000


class Invitation(Base):
    __tablename__ = "invitations"
    __table_args__ = (Index(None, "project_id", "expires_at"),)

    id: Mapped[Uuid]
    project_id: Mapped[InProject]
    token_hash: Mapped[str] = mapped_column(unique=True)
    role: Mapped[str]
    note: Mapped[str]  # whom it is meant for
    issued_by: Mapped[int] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"))
    expires_at: Mapped[int]
    max_uses: Mapped[int] = mapped_column(server_default="1")
    uses: Mapped[int] = mapped_column(server_default="0")  # the row goes with the last one


def create(actor: Actor, role: Role, note: str = "", max_uses: int = 1) -> str:
    """Create an invitation and return its link. Only the token's hash is stored, so the link cannot be shown again."""
    if not 1 <= max_uses <= MAX_USES:
        raise Invalid(_("Enter a number from 1 to %(limit)s.", limit=MAX_USES), field="max_uses")
    if role == Role.OWNER and max_uses > 1:
        raise Invalid(_("Invite owners one at a time, since a shared link is easily passed on."), field="max_uses")
    token, now = random_tokens.generate(), clock.now()
    invitation = Invitation(
        project_id=actor.project_id,
        token_hash=random_tokens.digest(token),
        role=role,
        note=note and names.validate(note, "note"),
        issued_by=actor.user_id,
        expires_at=now + LIFETIME,
        max_uses=max_uses,
    )
    changes = audit.differences((_("Number of people"), None, max_uses if max_uses > 1 else None))
    with store.transaction():
        if len(list_open(actor)) >= MAX_OPEN:
            raise Conflict(_("This project has %(limit)s active invitations. Cancel some first.", limit=MAX_OPEN))
        store.execute(delete(Invitation).where(Invitation.project_id == actor.project_id, Invitation.expires_at < now))
        store.save(invitation)
        audit.record(actor, "invitation.created", _describe(invitation), changes)
    return f"{installation.public_url()}/join?token={token}"


def list_open(actor: Actor) -> list[Invitation]:
    actor.require(Right.MANAGE)
    unexpired = select(Invitation).where(Invitation.project_id == actor.project_id, Invitation.expires_at > clock.now())
    return store.scalars(unexpired.order_by(Invitation.expires_at.desc()))


def cancel(actor: Actor, invitation_id: str) -> None:
    actor.require(Right.MANAGE)
    with store.transaction():
        invitation = store.find(Invitation, invitation_id)
        if invitation and invitation.project_id == actor.project_id:
            store.remove(invitation)
            audit.record(actor, "invitation.cancelled", _describe(invitation))


def cancel_issued(user_id: int, project_id: str | None = None) -> None:
    """Cancel a user's invitations, so that someone who lost the right to invite cannot use one to rejoin."""
    issued = delete(Invitation).where(Invitation.issued_by == user_id)
    store.execute(issued.where(Invitation.project_id == project_id) if project_id else issued)


def get_by_token(token: str) -> Invitation:
    """Inside a transaction this locks the row, so that people who join at once are counted one by one."""
    matching = select(Invitation).where(Invitation.token_hash == random_tokens.digest(token))
    if invitation := store.first(matching.where(Invitation.expires_at > clock.now()).with_for_update()):
        return invitation
    raise Gone(_("This invitation has been used, was cancelled or has expired. Ask for a new link."))


def accept(token: str, user: User) -> str:
    """Add the user to the project, count one use of the invitation, and return the project's id.

    `user` may be unsaved (see `users.draft`). A member gains the invitation's role if it is higher, and otherwise
    leaves the invitation unused.
    """
    with store.transaction():
        invitation = get_by_token(token)
        if user.id is None:
            users.add(Actor.system(invitation.project_id), user)
        if members.join(user, invitation.project_id, role := Role(invitation.role)) or _promote(
            user, invitation.project_id, role
        ):
            _count_use(invitation)
        users.record_visit(user, invitation.project_id)
    return invitation.project_id


def _count_use(invitation: Invitation) -> None:
    if invitation.uses + 1 < invitation.max_uses:
        invitation.uses += 1
        store.save(invitation)
    else:
        store.remove(invitation)


def _promote(user: User, project_id: str, role: Role) -> bool:
    member = store.find(members.Member, (project_id, user.id))
    if not (member and ROLE_RIGHTS[Role(member.role)] < ROLE_RIGHTS[role]):
        return False
    changes, member.role = audit.differences((_("Role"), member.role, role.value)), role
    store.save(member)
    audit.record(members.actor_for(user, project_id), "member.changed", user.email, changes)
    return True


def _describe(invitation: Invitation) -> str:
    return f"{invitation.note or invitation.id[:8]} ({invitation.role})"
