"""Who belongs to a project, and in which role."""

from sqlalchemy import ColumnElement, ForeignKey, PrimaryKeyConstraint, Select, bindparam, select
from sqlalchemy.orm import Mapped, mapped_column

from webapp.core.accounts import audit
from webapp.core.accounts.access import ROLE_RIGHTS, Actor, Right, Role
from webapp.core.accounts.projects import Project
from webapp.core.accounts.users import User
from webapp.infra.db import paging, store
from webapp.infra.db.columns import Base, InProject, Now
from webapp.infra.db.query import Query
from webapp.infra.errors import NotFound
from webapp.infra.text import names
from webapp.infra.text.i18n import _


class Member(Base):
    __tablename__ = "members"
    __table_args__ = (PrimaryKeyConstraint("project_id", "user_id"),)

    project_id: Mapped[InProject]
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"), index=True)
    role: Mapped[str]
    created_at: Mapped[Now]


_ROLE = Query(
    lambda: (
        select(Project.id, Member.role)
        .outerjoin(Member, (Member.project_id == Project.id) & (Member.user_id == bindparam("user_id")))
        .where(Project.id == bindparam("project_id"), Project.deleted_at.is_(None))
    )
)


def actor_for(user: User, project_id: str) -> Actor:
    """Return the user's actor in a project.

    Administrators act as owners everywhere; other non-members get `NotFound`.
    """
    row = _ROLE.first(user_id=user.id, project_id=project_id.lower())
    if row is None or not user.is_active or not (row.role or user.is_admin):
        raise NotFound(_("This project does not exist, or you are not one of its members."))
    role = Role.OWNER if user.is_admin else Role(row.role)
    rights = frozenset(Right) if user.is_admin else ROLE_RIGHTS[role]
    return Actor(row.id, user.name, rights, user.id, role=role, sign_in=user.sign_in)


def list_projects(user: User) -> list[Project]:
    return store.scalars(select(Project).join(Member).where(Member.user_id == user.id).order_by(Project.name))


def visible_to(user: User, number: int) -> paging.Page:
    """Rows of a project and the person's role in it. An administrator also sees the others, after their own."""
    is_member = (Member.project_id == Project.id) & (Member.user_id == user.id)
    statement = select(Project, Member.role).join(Member, is_member, isouter=user.is_admin)
    statement = statement.where(Project.deleted_at.is_(None))
    return paging.page(statement.order_by(Member.role.is_(None), Project.name, Project.id), number)


def select_last_project(user: User, *preferences: ColumnElement[bool]) -> Select[Project]:
    """The project that the user visited last, or else the first one that they joined. `preferences` outrank both."""
    own_projects = select(Project).join(Member).where(Member.user_id == user.id)
    is_last = Project.id == (user.last_project_id or "")
    return own_projects.order_by(*(each.desc() for each in (*preferences, is_last)), Member.created_at).limit(1)


def join(user: User, project_id: str, role: Role) -> bool:
    """Add the user to the project. Returns False if they were already a member."""
    insert = store.upsert(Member).values(project_id=project_id, user_id=user.id, role=role).on_conflict_do_nothing()
    with store.transaction():
        if joined := bool(store.execute(insert)):
            audit.record(actor_for(user, project_id), "member.added", f"{user.email} ({role})")
    return joined


def create_project(owner: User, name: str) -> Project:
    """An empty project, with its first owner."""
    project = Project(name=names.validate(name))
    with store.transaction():
        store.save(project)
        join(owner, project.id, Role.OWNER)
        audit.record(actor_for(owner, project.id), "project.created", project.name)
    return project


def page(actor: Actor, number: int) -> paging.Page:
    """Rows of a user and their role."""
    actor.require(Right.READ)
    statement = select(User, Member.role).join(Member).where(Member.project_id == actor.project_id)
    return paging.page(statement.order_by(User.name, User.id), number)
