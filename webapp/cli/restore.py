from pathlib import Path

import click

from webapp import runtime
from webapp.core.admin import backups
from webapp.infra.process import config


@click.command("restore")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def command(file: Path) -> None:
    """Fill an empty data folder from a backup. With CREWHALL_DATABASE_URL, the rows go to that empty database."""
    runtime.start()
    backups.restore(file)
    click.echo(f"Restored into {config.settings().data}. Start it with: crewhall serve")
