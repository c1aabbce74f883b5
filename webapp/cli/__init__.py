"""The `crewhall` command. Each subcommand is the `command` of the module named after it, loaded only when it runs."""

import importlib
from typing import Any

import click

from webapp.infra.db import outages
from webapp.infra.errors import Problem

COMMANDS = {
    "serve": "Run Crewhall: the web server, the workers and a private Redis.",
    "worker": "Run a further worker, here or on another machine.",
    "setup": "Create the first administrator, project and key without a browser.",
    "users": "Manage the people who can sign in.",
    "projects": "Manage projects.",
    "keys": "Manage a project's API keys.",
    "import": "Bring agents into a project from a folder or a zip.",
    "export": "Write a project's agents to a folder or a zip.",
    "backup": "Write the database, files and secrets to one file.",
    "restore": "Fill an empty installation from a backup.",
    "doctor": "Check the installation, and say what to fix.",
}
_MODULES = {"import": "import_agents", "export": "export_agents"}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return importlib.import_module(f"{__name__}.{_MODULES.get(cmd_name, cmd_name)}").command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(COMMANDS.items())

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except Problem as problem:
            raise click.ClickException(problem.message) from None
        except Exception as error:
            if outage := outages.explain(error):
                raise click.ClickException(outage.message) from None
            if isinstance(error, OSError) and error.filename:
                raise click.ClickException(f"{error.filename}: {error.strerror}.") from None
            raise


@click.group("crewhall", cls=_LazyGroup)
@click.version_option(package_name="crewhall")
def main() -> None:
    """Crewhall, a self-hosted place to run teams of AI agents. Settings are CREWHALL_* environment variables."""
