import functools
import importlib

import pytest
from click.testing import CliRunner

from harness import servers
from harness.seed import PASSWORD
from jobs import registry
from tests.accounts.single_sign_on import SingleSignOn
from webapp.cli import keys as keys_command
from webapp.cli import main
from webapp.cli import projects as projects_command
from webapp.cli import setup as setup_command
from webapp.cli import users as users_command
from webapp.core.accounts import members, oidc, passwords, sign_ins, users
from webapp.core.accounts.access import Actor
from webapp.infra.redis import job_queue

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


@pytest.fixture
def crewhall(core, monkeypatch):
    for module in (keys_command, projects_command, setup_command, users_command):
        monkeypatch.setattr(module, "open_installation", lambda: None)  # `core` is open already
    return lambda line, password=PASSWORD, **options: CliRunner().invoke(
        main, line, env={"CREWHALL_PASSWORD": password}, **options
    )


@pytest.fixture(scope="session")
def oidc_provider():
    with servers.OidcProvider() as server:
        yield server


@pytest.fixture
def sso(oidc_provider, admin_client, project_id, monkeypatch):
    """Single sign-on, set up so that example.org joins the project as chat users. Its jobs run in this process."""
    importlib.import_module("jobs.oidc")
    monkeypatch.setattr(job_queue, "call", lambda job, **arguments: registry.JOBS[job](**arguments))
    sso = SingleSignOn(oidc_provider, admin_client)
    fields = oidc_provider.register(oidc.redirect_uri())
    assert sso.configure(name="Acme ID", domains="example.org", project_id=project_id, **fields).status_code == 303
    return sso
