from pathlib import Path

import click

from webapp import runtime
from webapp.core.admin import backups
from webapp.infra.errors import Conflict, Invalid


@click.command("backup")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
def command(file: Path, force: bool) -> None:
    """Write the database, files and secrets to FILE. Crewhall may keep running."""
    if file.exists() and not (force and file.is_file()):
        raise Conflict(f"{file} exists. Choose another name, or add --force to replace a file.")
    if not file.parent.is_dir():
        raise Invalid(f"The folder {file.parent} does not exist.")
    runtime.start()  # without upgrading, so that a backup can come before an upgrade
    left_out = backups.create(file)
    click.echo(f"Wrote {file} ({file.stat().st_size / 1e6:.1f} MB). It holds your secrets: keep it private.")
    if left_out:
        raise Invalid("\n".join(["The backup is complete but for these:", *left_out]))
