import os

import click

from webapp.cli.base import open_installation
from webapp.core.accounts import password_switch, passwords, profile, roles, users
from webapp.core.accounts.access import Actor
from webapp.infra.errors import Forbidden


def read_password() -> str:
    """The password is never a command-line argument, which other users of the machine could see."""
    return os.environ.get("CREWHALL_PASSWORD") or click.prompt(
        "Password", hide_input=True, confirmation_prompt=True, err=True
    )


def _require_passwords() -> None:
    if not passwords.are_on():
        raise Forbidden("Passwords are turned off. To turn them on, run: crewhall users allow-passwords")


@click.group("users")
def command() -> None:
    """Manage the people who can sign in. A password is read from CREWHALL_PASSWORD, or asked for."""


@command.command()
@click.argument("email")
@click.option("--name", default="", help="The name that others see. By default, the start of the address.")
@click.option("--admin", is_flag=True, help="Make an administrator. The first user always is one.")
def add(email: str, name: str, admin: bool) -> None:
    """Add a user."""
    open_installation()
    _require_passwords()
    draft = users.draft(email, read_password(), name, is_admin=admin or not users.any_exist())
    user = users.add(Actor.command_line(), draft)
    click.echo(f"Added {user.email}{' as an administrator' if user.is_admin else ''}.")


@command.command("reset-password")
@click.argument("email")
def reset_password(email: str) -> None:
    """Set a user's password, and sign them out everywhere."""
    open_installation()
    _require_passwords()
    user = users.get_by_email(email)
    profile.set_password(Actor.command_line(), user, read_password())
    click.echo(f"Changed the password of {user.email}.")


@command.command("allow-passwords")
def allow_passwords() -> None:
    """Turn passwords back on, for when single sign-on lets nobody in."""
    open_installation()
    password_switch.turn_on(Actor.command_line())
    click.echo("Passwords are on. To set one, run: crewhall users reset-password EMAIL")


@command.command()
@click.argument("email")
def disable(email: str) -> None:
    """Lock a user out, and end their sign-ins, keys and invitations."""
    open_installation()
    roles.disable(Actor.command_line(), users.get_by_email(email).id)
    click.echo(f"Disabled {email}.")


@command.command()
@click.argument("email")
def enable(email: str) -> None:
    """Let a disabled user sign in again."""
    open_installation()
    roles.enable(Actor.command_line(), users.get_by_email(email).id)
    click.echo(f"Enabled {email}.")
