"""A real Redis and PostgreSQL, each in a temporary folder and on a unix socket, and a real OpenID Connect provider."""

import contextlib
import os
import pwd
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx
import platformdirs
import psycopg

from harness.waiting import free_port, unique, until
from webapp.cli.supervisor import redis_server
from webapp.cli.supervisor.guard import ProcessGuard
from webapp.infra import locks
from webapp.infra.process import programs

guard = ProcessGuard()  # ends every server, even if the test run is killed
# The provider fails under the Authlib that Crewhall uses, so it gets an older one. Its other libraries are ours.
OIDC_PACKAGES = ("oidc-provider-mock==0.3.4", "authlib==1.6.12", "htpy==26.5.1")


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


class OidcProvider(_Server):
    """oidc-provider-mock on 127.0.0.1. It checks secrets and redirect addresses, but not PKCE."""

    def start(self):
        port = free_port()
        self.url, self.http = f"http://127.0.0.1:{port}", httpx.Client(trust_env=False, timeout=30)
        command = [sys.executable, "-m", "oidc_provider_mock", "--port", str(port)]
        command += ["--require-registration", "true", "--require-nonce", "true"]
        environment = os.environ | {"PYTHONPATH": str(install_oidc_provider())}
        with (self.folder / "log").open("a") as log:
            self.process = guard.spawn(command, env=environment, cwd=self.folder, stdout=log, stderr=log)
        until(self._is_ready, 60)

    def stop(self):
        self.http.close()
        guard.kill(self.process)

    def register(self, redirect_uri, **metadata):
        """The fields of Crewhall's form for a new client."""
        body = {"redirect_uris": [redirect_uri], **metadata}
        client = self.http.post(f"{self.url}/oauth2/clients", json=body).raise_for_status().json()
        return {"issuer": self.url, "client_id": client["client_id"], "secret": client["client_secret"]}

    def add_person(self, email, subject=None, **claims):
        """Return the subject of a person, whose address is verified unless the claims say otherwise."""
        subject, claims = subject or unique("subject"), {"email": email, "email_verified": True} | claims
        given = {name: value for name, value in claims.items() if value is not None}
        self.http.put(f"{self.url}/users/{subject}", json=given).raise_for_status()
        return subject

    def answer(self, authorization_url, **form):
        """Submit the sign-in page with `sub=...` or `action="deny"`, and return where it sends the browser."""
        return self.http.post(authorization_url, data=form).headers["Location"]

    def _is_ready(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        with contextlib.suppress(httpx.TransportError):
            return self.http.get(f"{self.url}/jwks").is_success


def install_oidc_provider():
    """Return the folder with its packages, which pip fills once."""
    folder = platformdirs.user_cache_path("crewhall", ensure_exists=True) / "+".join(OIDC_PACKAGES)
    with locks.hold(folder.with_name("oidc-provider.lock"), seconds=150):
        if not (finished := folder / ".installed").exists():
            shutil.rmtree(folder, ignore_errors=True)
            options = ["--quiet", "--disable-pip-version-check", "--no-deps", "--target", folder]
            subprocess.run([sys.executable, "-m", "pip", "install", *options, *OIDC_PACKAGES], check=True)
            finished.touch()
    return folder


def find_postgres():
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/postgres"))
    if found := programs.on_path("postgres") or (debian and debian[-1]):
        return found.resolve()
    # Root runs the server as `nobody`, who cannot read root's own cache folder.
    cache = platformdirs.site_cache_path("crewhall") if os.geteuid() == 0 else None
    return programs.from_conda_forge("postgresql", "postgres", cache)
