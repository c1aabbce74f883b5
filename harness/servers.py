"""A real Redis and a real PostgreSQL, each in a temporary folder and on a unix socket."""

import contextlib
import os
import pwd
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import platformdirs
import psycopg

from harness.waiting import unique, until
from webapp.cli.supervisor import redis_server
from webapp.cli.supervisor.guard import ProcessGuard
from webapp.infra.process import programs

guard = ProcessGuard()  # ends every server, even if the test run is killed


class _Server(contextlib.AbstractContextManager):
    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="crewhall-test-"))

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)


class Redis(_Server):
    @property
    def url(self):
        return f"unix://{self.folder}/redis.sock"

    def start(self):
        socket = self.folder / "redis.sock"
        self.process = guard.spawn(redis_server.command(socket), stdout=subprocess.DEVNULL)
        until(lambda: redis_server.is_responsive(socket))

    def stop(self):
        guard.kill(self.process)


class Postgres(_Server):
    """`durable=False` skips every fsync, which matters only in a power cut."""

    def __init__(self, *, durable=False):
        super().__init__()
        self.programs, self.durable = find_postgres().parent, durable
        self.as_user = {"cwd": self.folder}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            nobody = pwd.getpwnam("nobody")
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
            self.as_user |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        options = ["-D", "data", "-U", "crewhall", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync"]
        subprocess.run([self.programs / "initdb", *options], check=True, stdout=subprocess.DEVNULL, **self.as_user)

    def start(self):
        command = [self.programs / "postgres", "-D", "data", "-k", self.folder, "-h", "", "-N", "200"]
        with (self.folder / "log").open("a") as log:
            self.process = guard.spawn([*command, *([] if self.durable else ["-F"])], stderr=log, **self.as_user)
        until(self._is_ready)

    def stop(self):
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()
        guard.kill(self.process)

    def url(self, name):
        return f"postgresql://crewhall@/{name}?host={self.folder}"

    def new_database(self):
        """The URL of a new, empty database."""
        name = unique("db").replace("-", "_")
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def _is_ready(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        with contextlib.suppress(psycopg.OperationalError), psycopg.connect(self.url("postgres")):
            return True


def find_postgres():
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/postgres"))
    if found := programs.on_path("postgres") or (debian and debian[-1]):
        return found.resolve()
    # Root runs the server as `nobody`, who cannot read root's own cache folder.
    cache = platformdirs.site_cache_path("crewhall") if os.geteuid() == 0 else None
    return programs.from_conda_forge("postgresql", "postgres", cache)
