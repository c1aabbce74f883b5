import shutil
from pathlib import Path

import click

from webapp.cli.base import open_installation
from webapp.core import files
from webapp.core.accounts import projects
from webapp.core.accounts.access import Actor
from webapp.core.authoring import bundles, transfer
from webapp.infra.errors import Invalid


@click.command("export")
@click.argument("path", type=click.Path(path_type=Path))
@click.option("--project", "project_id", required=True, metavar="ID", help="The project whose agents are exported.")
@click.option("--agent", "names", multiple=True, metavar="NAME", help="Only this agent. May be repeated.")
def command(path: Path, project_id: str, names: tuple[str, ...]) -> None:
    """Export agents, with their memory and skills, to a new folder, or to a zip if PATH ends in .zip."""
    open_installation()
    try:
        if path.exists() and (path.is_file() or any(path.iterdir())):
            raise Invalid(f"{path} already exists. Name a new file, or a new or empty folder.")
        tree = transfer.export(Actor.command_line(projects.get(project_id).id), names)
        if path.suffix.lower() == ".zip":
            with bundles.to_zip(tree) as archive, path.open("xb") as target:
                shutil.copyfileobj(archive, target)
        else:
            for relative_path, content in tree:
                files.write(path, relative_path, content)
                (path / relative_path).chmod(bundles.mode_of(content))
    except OSError as error:
        raise Invalid(f"Cannot write to {path}: {error.strerror}.") from None
    click.echo(f"Exported to {path}.")
