"""Projects, the unit of access."""

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Mapped, mapped_column

from webapp.core import audit, names, store
from webapp.core.access import Actor, Right, Role
from webapp.core.columns import Base, Now, Uuid
from webapp.core.errors import NotFound
from webapp.core.i18n import _, translate
from webapp.core.query import Query
from webapp.core.users import User

FIRST_CHAT = _("General")


class Project(Base):
    __tablename__ = "projects"

    id: Mapped[Uuid]
    name: Mapped[str]
    plan_mode: Mapped[bool] = mapped_column(default=False)
    is_public: Mapped[bool] = mapped_column(default=False)  # a build that strangers may watch
    created_at: Mapped[Now]


_IS_PUBLIC = Query(lambda: select(Project.is_public).where(Project.id == bindparam("project_id")))


def get(project_id: str) -> Project:
    if project := store.get(Project, project_id.lower()):
        return project
    raise NotFound(_("This project does not exist, or you are not one of its members."))


def is_public(project_id: str) -> bool:
    project = _IS_PUBLIC.first(project_id=project_id)
    return bool(project and project.is_public)


def create(owner: User, name: str, *, starter: bool = True) -> Project:
    """With `starter`, the project begins with an agent and a workspace, ready for a first message."""
    from webapp.core import members, workspaces  # these are built on this module
    from webapp.core.agents import folders

    project = Project(name=names.clean(name))
    with store.transaction():
        store.save(project)
        members.join(owner, project.id, Role.OWNER)
        actor = members.actor_for(owner, project.id)
        audit.record(actor, "project.created", project.name)
        if starter:
            folders.create_starter(project.id)
            workspaces.create(actor, name=translate(FIRST_CHAT))
    return project


def change(actor: Actor, name: str, plan_mode: bool) -> None:
    actor.require(Right.MANAGE)
    with store.transaction():
        project = get(actor.project_id)
        project.name, project.plan_mode = names.clean(name), plan_mode
        store.save(project)
        audit.record(actor, "project.changed", project.name)
