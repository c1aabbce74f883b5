from pathlib import Path

import click

from webapp.cli.base import open_installation
from webapp.core.accounts import projects
from webapp.core.accounts.access import Actor
from webapp.core.authoring import bundles, transfer


@click.command("import")
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option("--project", "project_id", required=True, metavar="ID", help="The project that gets the agents.")
def command(path: Path, project_id: str) -> None:
    """Import agents, with their memory and linked skills, from a folder or a zip.

    An agent whose name is taken becomes that agent's next version. The status is 1 if any agent was refused.
    """
    open_installation()
    with bundles.from_disk(path) as bundle:
        report = transfer.import_bundle(Actor.command_line(projects.get(project_id).id), bundle)
    for outcome in report.outcomes:
        counts = f" (files: {outcome.files}, new memories: {outcome.memories})" if outcome.name else ""
        click.echo(f"{outcome.name or outcome.source}: {outcome.state}{counts}")
        for note in outcome.notes:
            click.echo(f"  {'warning' if outcome.name else 'error'}: {note}")
    for note in report.notes:
        click.echo(f"warning: {note}")
    if any(outcome.state == "refused" for outcome in report.outcomes):
        raise SystemExit(1)
