"""`crewhall doctor`: looks at each part of the installation, and repairs nothing."""

import json
import os
import stat
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import click

from webapp import runtime
from webapp.cli.supervisor.children import PYTHON
from webapp.core.accounts import installation, users
from webapp.core.admin import health, workers
from webapp.infra import crypto
from webapp.infra.db import database, upgrade
from webapp.infra.errors import Problem
from webapp.infra.process import programs
from webapp.infra.process.config import settings

Finding = tuple[Literal["ok", "note", "problem"], str]
_COLOURS = {"ok": "green", "note": "yellow", "problem": "red"}


@click.command("doctor")
def command() -> None:
    """Check the installation, and say what to fix. The exit status is 1 if there is a problem."""
    runtime.start()
    healthy = True
    for check in (_check_data_folder, _check_database, _check_redis, _check_sandbox):
        for verdict, text in check():
            click.echo(f"{click.style(verdict.ljust(8), _COLOURS[verdict])} {text}")
            healthy &= verdict != "problem"
    raise click.exceptions.Exit(0 if healthy else 1)


def _check_data_folder() -> Iterator[Finding]:
    data, free = settings().data, health.free_disk()
    if free < health.LOW_DISK_BYTES:
        yield "problem", f"The data folder {data} has only {free // 10**6} MB free. Make room on its disk."
    else:
        yield "ok", f"The data folder {data} has {free / 1e9:.1f} GB free."
    secret = data / crypto.SECRET_FILE
    if secret.exists() and secret.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO):
        yield "problem", f"Other users of this machine can read {secret}. Run: chmod 600 {secret}"
    if data.stat().st_mode & stat.S_IXOTH:
        yield "note", f"Other users of this machine can enter the data folder. Run: chmod 700 {data}"


def _check_database() -> Iterator[Finding]:
    engine = database.engine()
    is_missing = database.is_sqlite() and not Path(engine.url.database or "").exists()
    try:
        stored = None if is_missing else upgrade.stored_revision(engine)
    except Problem as problem:
        yield "problem", problem.message
        return
    if stored is None:
        yield "note", "The database is empty. `crewhall serve` fills it, and prints a set-up link."
    elif database.is_sqlite() and (corruption := _find_corruption()):
        yield "problem", f"The database is damaged ({corruption}). Restore a backup into a new data folder."
    elif stored != upgrade.known_revisions()[-1]:
        yield "note", f"The database has the older format {stored}. The next start upgrades it."
    else:
        yield "ok", f"The database {engine.url} has the current format, {stored}."
        yield from _check_installation()


def _find_corruption() -> str | None:
    try:
        with database.engine().connect() as connection:
            report = connection.exec_driver_sql("PRAGMA quick_check(1)").scalar_one()
    except Exception as error:  # badly damaged files fail the check itself
        return upgrade.short_reason(error)
    return None if report == "ok" else " ".join(report.split())


def _check_installation() -> Iterator[Finding]:
    if not users.any_exist():
        yield "note", "Nobody has an account yet. Open the link that `crewhall serve` prints."
    if alive := workers.list_alive():
        yield "ok", f"Workers alive: {len(alive)}."
    else:
        yield "note", "No worker is running, so tasks wait. Start `crewhall serve` or `crewhall worker`."
    if installation.is_loopback():
        yield "note", "Links work on this machine only. To let others in, set CREWHALL_PUBLIC_URL."
    elif installation.public_url().startswith("https:") and not settings().trusted_proxies:
        yield "note", "The public address is HTTPS. Set CREWHALL_TRUSTED_PROXIES=1, so that the proxy is believed."


def _check_redis() -> Iterator[Finding]:
    if health.is_redis_up():
        yield "ok", "Redis answers."
    elif settings().redis_url:
        yield "problem", "The Redis at CREWHALL_REDIS_URL does not answer. Start it, or correct the address."
    elif found := programs.on_path("valkey-server", "redis-server"):
        yield "ok", f"`crewhall serve` will start {found}."
    else:
        yield "note", "No Redis is on PATH. `crewhall serve` downloads Valkey once, and keeps it in the cache folder."


def _check_sandbox() -> Iterator[Finding]:
    result = subprocess.run([*PYTHON, "-m", "jobs.sandbox"], capture_output=True, text=True, check=False)
    if not result.stdout:
        yield "problem", f"The sandbox could not be tested: {result.stderr.strip().rpartition(os.linesep)[2]}"
    elif (state := json.loads(result.stdout))["name"]:
        yield "ok", f"Commands are confined by {state['name']}."
    else:
        yield "note", f"Agents cannot run commands. {state['problem']}"
