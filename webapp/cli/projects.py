import click
from sqlalchemy import select

from webapp.cli.base import open_installation
from webapp.core.accounts import projects, users
from webapp.core.admin import project_creation
from webapp.infra.db import store
from webapp.infra.errors import Invalid


@click.group("projects")
def command() -> None:
    """Manage projects."""


@command.command()
@click.argument("name")
@click.option("--owner", required=True, metavar="EMAIL", help="The user who will own it.")
def add(name: str, owner: str) -> None:
    """Add a project, and print its id."""
    open_installation()
    user = users.get_by_email(owner)
    if not user.is_active:
        raise Invalid(f"{user.email} is disabled. Choose another owner, or run: crewhall users enable EMAIL")
    click.echo(project_creation.create_project(user, name).id)


@command.command("list")
def list_projects() -> None:
    """Print each project's id and name."""
    open_installation()
    for project in store.scalars(select(projects.Project).order_by(projects.Project.created_at)):
        click.echo(f"{project.id}  {project.name}")
