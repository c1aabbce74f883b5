import click

from webapp.cli.base import open_installation
from webapp.core.accounts import keys, projects
from webapp.core.accounts.access import KEY_RIGHTS, Actor


@click.group("keys")
def command() -> None:
    """Manage a project's API keys."""


@command.command()
@click.argument("project_id")
@click.option("--permissions", required=True, metavar="A,B", help=f"Any of {', '.join(sorted(KEY_RIGHTS))}.")
@click.option("--name", default="Command-line key", show_default=True, help="What the Keys page calls it.")
def add(project_id: str, permissions: str, name: str) -> None:
    """Add a key, and print it. It cannot be shown again."""
    open_installation()
    actor = Actor.command_line(projects.get(project_id).id)
    click.echo(keys.create(actor, name, permissions.lower().replace(",", " ").split())[1])
