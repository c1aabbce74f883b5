"""`crewhall worker`: replaces this process with a worker."""

import os

import click

from webapp.cli.serve import raise_open_file_limit
from webapp.cli.supervisor import redis_server
from webapp.cli.supervisor.children import WORKER
from webapp.infra.errors import Unavailable
from webapp.infra.process import config


@click.command("worker")
def command() -> None:
    """Run a further worker with its scheduler. On another machine, give it the database, Redis and data folder."""
    settings = config.from_environment()
    if not settings.redis_url:
        if not redis_server.is_responsive(settings.redis_socket):
            raise Unavailable(f"No `crewhall serve` runs on {settings.data}. Start it, or set CREWHALL_REDIS_URL.")
        os.environ.setdefault("CREWHALL_LISTEN", settings.address_file.read_text())
    raise_open_file_limit()
    os.execv(WORKER[0], WORKER)
