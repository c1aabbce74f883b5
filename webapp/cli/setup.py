import json

import click

from webapp.cli.base import open_installation
from webapp.cli.users import read_password
from webapp.core.accounts import keys, members, users
from webapp.core.accounts.access import KEY_RIGHTS
from webapp.core.admin import setup
from webapp.infra.db import store


@click.command("setup")
@click.option("--email", required=True, help="The administrator's e-mail address.")
@click.option("--project", "project_name", default=str(setup.FIRST_PROJECT), show_default=True, help="Its name.")
@click.option("--json", "as_json", is_flag=True, help='Print {"project_id", "key"}.')
def command(email: str, project_name: str, as_json: bool) -> None:
    """Create the first administrator, a project, and a key with every permission.

    The password is read from CREWHALL_PASSWORD, or asked for.
    """
    open_installation()
    setup.require_not_set_up()
    admin = users.draft(email, read_password())
    with store.transaction():
        project = setup.complete(admin, project_name)
        _key, secret = keys.create(members.actor_for(admin, project.id), "First key", KEY_RIGHTS)
    if as_json:
        click.echo(json.dumps({"project_id": project.id, "key": secret}))
    else:
        click.echo(f"Administrator: {admin.email}\nProject: {project.id}\nKey, shown only now: {secret}")
