"""`crewhall serve`: takes the port and the data folder, then hands over to the supervisor."""

import contextlib
import errno
import fcntl
import os
import resource
import socket
from collections.abc import Iterator

import click

from webapp.cli.supervisor.loop import Supervisor
from webapp.infra import clock
from webapp.infra.errors import Unavailable
from webapp.infra.process import config, logs

OPEN_FILES = 65_536


@click.command("serve")
@click.option("--host", default="127.0.0.1", show_default=True, help="0.0.0.0 lets other machines in.")
@click.option("--port", default=8000, show_default=True, type=click.IntRange(1, 65_535))
def command(host: str, port: int) -> None:
    """Run Crewhall until Ctrl-C: the web server, the workers with their scheduler, and a private Redis."""
    settings = config.from_environment()
    config.use(settings)
    logs.setup()
    config.prepare_folder(settings.data)
    raise_open_file_limit()
    address = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    overrides = {"DATA": str(settings.data), "LISTEN": address, "STARTED_AT": str(clock.now())}
    environment = os.environ | {config.PREFIX + name: value for name, value in overrides.items()}
    with _listen(host, port) as listener, _lock_private_redis(settings, address):
        Supervisor(settings, environment, listener).run()


def raise_open_file_limit() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(OPEN_FILES, hard)
    with contextlib.suppress(ValueError):  # macOS has a ceiling that it does not report
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=4096)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise Unavailable(f"Port {port} is in use. Stop what uses it, or choose another with --port.") from None
        reason = (error.strerror or "").partition(" (while")[0]
        raise Unavailable(f"Cannot listen on {host}, port {port}: {reason}. Check --host and --port.") from None


@contextlib.contextmanager
def _lock_private_redis(settings: config.Settings, address: str) -> Iterator[None]:
    """Locks the data folder, since a second private Redis would take the socket of the first."""
    if settings.redis_url:
        yield
        return
    for folder in (settings.run, settings.redis_socket.parent):
        config.prepare_folder(folder)
    # A data folder with a long path puts the socket in the temporary folder, which every user can write to.
    if settings.redis_socket.parent.lstat().st_uid != os.geteuid():
        raise Unavailable(f"The folder {settings.redis_socket.parent} belongs to another user. Remove it.")
    with settings.address_file.open("a+") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Unavailable(
                f"Crewhall already runs on {settings.data}, at http://{settings.address_file.read_text()}. "
                "Stop it, or set CREWHALL_DATA to another folder."
            ) from None
        lock.truncate(0)
        lock.write(address)
        lock.flush()
        yield
