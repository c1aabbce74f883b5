"""Projects, the unit of access."""

import shutil

import gevent
from sqlalchemy import delete
from sqlalchemy.orm import Mapped, mapped_column

from webapp.core import access, audit, names, signals, store
from webapp.core.access import Actor, Right, Role
from webapp.core.columns import Base, Now, Uuid
from webapp.core.config import settings
from webapp.core.errors import NotFound
from webapp.core.i18n import _
from webapp.core.users import User


class Project(Base):
    __tablename__ = "projects"

    id: Mapped[Uuid]
    name: Mapped[str]
    plan_mode: Mapped[bool] = mapped_column(default=False)
    is_public: Mapped[bool] = mapped_column(default=False)  # a build that strangers may watch
    created_at: Mapped[Now]


def get(project_id: str) -> Project:
    if project := store.get(Project, project_id.lower()):
        return project
    raise NotFound(_("This project does not exist, or you are not one of its members."))


def create(owner: User, name: str, *, starter: bool = True) -> Project:
    """With `starter`, the project begins with an agent and a workspace, ready for a first message."""
    from webapp.core import members  # these are built on this module
    from webapp.core.agents import folders

    project = Project(name=names.clean(name))
    with store.transaction():
        store.save(project)
        members.join(owner, project.id, Role.OWNER)
        actor = members.actor_for(owner, project.id)
        audit.record(actor, "project.created", project.name)
        if starter:
            folders.create_starter(project.id)
    return project


def change(actor: Actor, name: str, plan_mode: bool) -> None:
    actor.require(Right.MANAGE)
    with store.transaction():
        project = get(actor.project_id)
        project.name, project.plan_mode = names.clean(name), plan_mode
        store.save(project)
        audit.record(actor, "project.changed", project.name)


def remove(actor: Actor) -> None:
    """Erase the project with its files. Its usage and audit rows stay."""
    actor.require(Right.MANAGE)
    project = get(actor.project_id)
    with store.transaction():
        signals.project_deleting.send(project.id)
        store.execute(delete(Project).where(Project.id == project.id))
        audit.record(actor, "project.deleted", project.name)
        access.announce_change()
    gevent.get_hub().threadpool.apply(shutil.rmtree, (settings().files / project.id,), {"ignore_errors": True})
