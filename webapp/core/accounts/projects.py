"""Projects, which are the unit of access control."""

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Mapped, mapped_column

from webapp.core.accounts import audit
from webapp.core.accounts.access import Actor, Right
from webapp.infra.db import store
from webapp.infra.db.columns import Base, Now, Uuid
from webapp.infra.db.query import Query
from webapp.infra.errors import NotFound
from webapp.infra.text import names
from webapp.infra.text.i18n import _


class Project(Base):
    __tablename__ = "projects"

    id: Mapped[Uuid]
    name: Mapped[str]
    plan_mode: Mapped[bool] = mapped_column(default=False)
    is_public: Mapped[bool] = mapped_column(default=False)  # a build that anyone may watch without signing in
    created_at: Mapped[Now]
    deleted_at: Mapped[int | None]  # from then on nobody sees it, and a worker erases it


_IS_PUBLIC = Query(lambda: select(Project.is_public).where(Project.id == bindparam("project_id")))


def get(project_id: str) -> Project:
    if (project := store.find(Project, project_id.lower())) and not project.deleted_at:
        return project
    raise NotFound(_("This project does not exist, or you are not one of its members."))


def list_names(actor: Actor) -> list[tuple[str, str]]:
    """Every project's id and name, for an administrator to choose from."""
    actor.require(Right.READ_SYSTEM)
    named = select(Project.id, Project.name).where(Project.deleted_at.is_(None)).order_by(Project.name, Project.id)
    return [(project_id, name) for project_id, name in store.rows(named)]


def is_public(project_id: str) -> bool:
    project = _IS_PUBLIC.first(project_id=project_id)
    return bool(project and project.is_public)


def change(actor: Actor, name: str, plan_mode: bool) -> None:
    actor.require(Right.MANAGE)
    with store.transaction():
        project = get(actor.project_id)
        name = names.validate(name)
        changes = audit.differences((_("Name"), project.name, name), (_("Plan first"), project.plan_mode, plan_mode))
        project.name, project.plan_mode = name, plan_mode
        store.save(project)
        audit.record(actor, "project.changed", project.name, changes)
