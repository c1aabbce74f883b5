"""Functions that give an installation its first users, projects and keys."""

from sqlalchemy import delete

from webapp.core.accounts import keys, members, roles, users
from webapp.core.accounts.access import KEY_RIGHTS, Actor
from webapp.core.admin import project_creation, setup
from webapp.core.inbox.inbox import InboxItem
from webapp.infra.db import store

EMAIL, PASSWORD = "admin@example.com", "a long test passphrase 42"


def set_up():
    """The administrator, and the first project's id."""
    return setup.complete(users.draft(EMAIL, PASSWORD), "Main").id


def add_project(name):
    return project_creation.create_project(users.get_by_email(EMAIL), name).id


def add_key(project_id, permissions=KEY_RIGHTS):
    return keys.create(Actor.command_line(project_id), "Test key", permissions)[1]


def add_user(email, project_id=None, role="member"):
    user = users.add(Actor.system(""), users.draft(email, PASSWORD))
    if project_id:
        members.join(user, project_id, role)
    return user


def set_role(project_id, email, role):
    roles.change(Actor.system(project_id), users.get_by_email(email).id, role)


def clear_administrators_inbox():
    store.execute(delete(InboxItem).where(InboxItem.admins_only | (InboxItem.user_id == users.get_by_email(EMAIL).id)))
