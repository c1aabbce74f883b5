"""A new project, ready for its first message."""

from webapp.core.accounts import members
from webapp.core.accounts.projects import Project
from webapp.core.accounts.users import User
from webapp.core.agents import folders
from webapp.core.workspaces import workspaces
from webapp.infra.db import store
from webapp.infra.text.i18n import _, translate

FIRST_WORKSPACE = _("General")


def create_project(owner: User, name: str) -> Project:
    """It begins with an agent and a workspace."""
    with store.transaction():
        project = members.create_project(owner, name)
        folders.create_starter(project.id)
        workspaces.create(members.actor_for(owner, project.id), name=translate(FIRST_WORKSPACE))
    return project
