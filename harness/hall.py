"""A real installation: `crewhall serve` with its Redis, web server and workers, on 127.0.0.1."""

import contextlib
import os
import subprocess
import sys

import psutil

from harness import seed
from harness.api import Project, data, http_client, responds_ok
from harness.rpc import RpcProcess
from harness.seed import EMAIL, PASSWORD
from harness.servers import guard
from harness.waiting import free_port, unique, until
from webapp.core.accounts.access import KEY_RIGHTS

CREWHALL = [sys.executable, "-P", "-m", "webapp.cli"]
MODEL_KEY = "sk-scripted-secret-1234"


def alive(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE


class Hall(contextlib.AbstractContextManager):
    """Keywords are settings, as in `Hall(folder, model, plan_timeout=1)`. `env` holds its whole environment."""

    def __init__(self, folder, model=None, **settings):
        self.folder, self.model, self.port = folder, model, free_port()
        self.url, self.data = f"http://127.0.0.1:{self.port}", folder / "data"
        settings = {"data": self.data, "password": PASSWORD, "listen": f"127.0.0.1:{self.port}"} | settings
        self.env = os.environ | {f"CREWHALL_{name.upper()}": str(value) for name, value in settings.items()}
        self.server, self._rpc, self._seen, self._clients = None, None, set(), []
        self.http = self.client()

    def __exit__(self, *_):
        for client in self._clients:
            client.close()
        self.kill()

    def set_up(self):
        """Adds the administrator, the project `main`, and `scripted` as the default provider."""
        self.main = self.key(self.inside(seed.set_up))
        if self.model:
            provider = {"name": "scripted", "baseUrl": f"{self.model.url}/v1", "apiKey": MODEL_KEY}
            data(self.main.v1.post("/providers", json={**provider, "defaultModel": "plain", "isDefault": True}))
        return self

    def start(self):
        self.launch()
        until(lambda: self.server.poll() is not None or responds_ok(f"{self.url}/api/v1/health"), 120)
        assert self.processes(), self.log()
        return self

    def launch(self):
        with (self.folder / "serve.log").open("a") as log:
            command = [*CREWHALL, "serve", "--port", str(self.port)]
            self.server = guard.spawn(command, env=self.env, cwd=self.folder, stdout=log, stderr=log)

    def stop(self):
        """Stop it as Ctrl-C does."""
        self.processes()
        self.server.terminate()
        assert self.server.wait(90) == 0, self.log()

    def kill(self):
        """SIGKILL for every process that this installation started."""
        self.processes()
        if self.server:
            guard.kill(self.server)
        for process in self._seen:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        until(lambda: not any(map(alive, self._seen)))
        if self._rpc:
            self._rpc.close()
            self._rpc = None

    def processes(self, word=""):
        """The live processes whose command line has this word: `jobs`, `gunicorn`, or `redis.sock`."""
        if self.server is None or self.server.poll() is not None:
            return []
        supervisor, found = psutil.Process(self.server.pid), []
        for process in [supervisor, *supervisor.children(recursive=True)]:
            self._seen.add(process)
            with contextlib.suppress(psutil.NoSuchProcess):
                if alive(process) and any(part.endswith(word) for part in " ".join(process.cmdline()).split()):
                    found.append(process)
        return found

    def log(self):
        return (self.folder / "serve.log").read_text(errors="replace")

    def run(self, *arguments, **options):
        """Run the `crewhall` command, whatever its outcome."""
        command = [*CREWHALL, *map(str, arguments)]
        return subprocess.run(command, env=self.env, cwd=self.folder, capture_output=True, text=True, **options)

    def command(self, *arguments):
        """What a `crewhall` command prints when it succeeds."""
        done = self.run(*arguments)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    def inside(self, function, *arguments, **keywords):
        """Call a module-level function in a process that is connected to this installation. Values are pickled."""
        self._rpc = self._rpc or RpcProcess(self.env)
        return self._rpc.call(function, *arguments, **keywords)

    def client(self, path="", **options):
        self._clients.append(http_client(self.url + path, **options))
        return self._clients[-1]

    def key(self, project_id, permissions=KEY_RIGHTS):
        """Return a client for the project that uses a new key with these permissions."""
        return Project(self, project_id, self.inside(seed.add_key, project_id, permissions))

    def new_project(self):
        return self.key(self.inside(seed.add_project, unique("project")))

    def new_user(self, project=None, role="member"):
        """The e-mail address of a new person, whose password is `PASSWORD`."""
        return self.inside(seed.add_user, f"{unique('person')}@example.com", project and project.id, role).email

    def sign_in(self, email=EMAIL):
        """A client with this person's cookie."""
        client = self.client()
        client.post("/auth/login", json={"email": email, "password": PASSWORD}).raise_for_status()
        return client
