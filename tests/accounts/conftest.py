import functools

import pytest

from harness.seed import PASSWORD
from webapp.core.accounts import members, passwords, sign_ins, users
from webapp.core.accounts.access import Actor

_hash = functools.cache(lambda: passwords.make_hash(PASSWORD))


@pytest.fixture
def person(project_id):
    """`person("viewer")` is a new user with that role in the project, and `person(None)` one outside it."""
    made = []

    def add(role, *, is_admin=False):
        name = f"{role or 'outsider'}{len(made)}"
        user = users.User(email=f"{name}@example.com", name=name, password_hash=_hash(), is_admin=is_admin)
        made.append(users.add(Actor.system(""), user))
        if role:
            members.join(user, project_id, role)
        return user

    return add


@pytest.fixture
def acting(project_id):
    """`acting(user)` is that person, signed in and inside the project."""

    def act(user):
        sign_ins.begin(user)
        return members.actor_for(user, project_id)

    return act
