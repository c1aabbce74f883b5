"""Links that let one person join a project, with a new account if they have none."""

from sqlalchemy import ForeignKey, Index, delete, select
from sqlalchemy.orm import Mapped, mapped_column

from webapp.core import audit, clock, installation, members, names, store, tickets, users
from webapp.core.access import Actor, Right, Role
from webapp.core.columns import Base, InProject, Uuid
from webapp.core.errors import Conflict, Gone
from webapp.core.i18n import _
from webapp.core.users import User

LIFETIME = 7 * clock.DAY
MAX_OPEN = 100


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


def create(actor: Actor, role: Role, note: str = "") -> str:
    """The link, which cannot be read again."""
    token, now = tickets.new(), clock.now()
    invitation = Invitation(
        project_id=actor.project_id,
        token_hash=tickets.digest(token),
        role=role,
        note=note and names.clean(note, "note"),
        issued_by=actor.user_id,
        expires_at=now + LIFETIME,
    )
    with store.transaction():
        if len(waiting(actor)) >= MAX_OPEN:
            raise Conflict(_("This project has %(limit)s unused invitations. Cancel some first.", limit=MAX_OPEN))
        store.execute(delete(Invitation).where(Invitation.project_id == actor.project_id, Invitation.expires_at < now))
        store.save(invitation)
        audit.record(actor, "invitation.created", _describe(invitation))
    return f"{installation.public_url()}/join?token={token}"


def waiting(actor: Actor) -> list[Invitation]:
    actor.require(Right.MANAGE)
    unexpired = select(Invitation).where(Invitation.project_id == actor.project_id, Invitation.expires_at > clock.now())
    return store.find(unexpired.order_by(Invitation.expires_at.desc()))


def cancel(actor: Actor, invitation_id: str) -> None:
    actor.require(Right.MANAGE)
    with store.transaction():
        invitation = store.get(Invitation, invitation_id)
        if invitation and invitation.project_id == actor.project_id:
            store.remove(invitation)
            audit.record(actor, "invitation.cancelled", _describe(invitation))


def cancel_issued(user_id: int, project_id: str | None = None) -> None:
    """Someone who may no longer invite must not be able to let themselves back in."""
    issued = delete(Invitation).where(Invitation.issued_by == user_id)
    store.execute(issued.where(Invitation.project_id == project_id) if project_id else issued)


def find(token: str) -> Invitation:
    matching = select(Invitation).where(Invitation.token_hash == tickets.digest(token))
    if invitation := store.first(matching.where(Invitation.expires_at > clock.now()).with_for_update()):
        return invitation
    raise Gone(_("This invitation has been used, was cancelled or has expired. Ask for a new link."))


def accept(token: str, user: User) -> str:
    """Use the link up, and return the project's id. `user` may be a draft. A member keeps their role, and the link."""
    with store.transaction():
        invitation = find(token)
        if user.id is None:
            users.add(Actor.system(invitation.project_id), user)
        if members.join(user, invitation.project_id, Role(invitation.role)):
            store.remove(invitation)
    return invitation.project_id


def _describe(invitation: Invitation) -> str:
    return f"{invitation.note or invitation.id[:8]} ({invitation.role})"
