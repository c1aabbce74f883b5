"""Tools are called here as the engine calls them. Every server is one that the test starts on loopback."""

import contextlib
import ipaddress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from harness.receiver import serving
from jobs.net import guard
from jobs.sandbox import detection
from jobs.tools.base import TOOLS, Context
from webapp.core.accounts.access import Actor
from webapp.core.agents import folders, roster
from webapp.core.files.scopes import Scope
from webapp.core.tools import whitelist
from webapp.infra.db.columns import new_id
from webapp.infra.errors import Upstream
from webapp.infra.process import config
from webapp.infra.process.discovery import modules_in


class Bench:
    """One agent in one workspace. `bench.read_file(path=...)` calls a tool and gives its result."""

    def __init__(self, project_id):
        modules_in("jobs.tools")
        self.actor, self.public = Actor.system(project_id), False
        self.scope = Scope.workspace(project_id, new_id())

    def __getattr__(self, name):
        return lambda **arguments: TOOLS[name].run(self.context(), arguments)

    def context(self):
        task = SimpleNamespace(id=new_id())
        return Context(task, roster.get_teammate_by_name(self.actor.project_id, "assistant"), self.scope, self.public)

    def allow(self, category, value):
        whitelist.add(self.actor, whitelist.Category(category), str(value))

    def save_agent_files(self, files):
        folders.save(self.actor, "assistant", files)

    def configure(self, **changes):
        config.use(config.settings().model_copy(update=changes))


@pytest.fixture
def bench(project_id, names):
    return Bench(project_id)


@pytest.fixture(params=["bubblewrap", "sandlock"])
def sandboxed(request, bench):
    """`bench`, once under each sandbox."""
    bench.configure(sandbox=request.param)
    if problem := detection.state().problem:
        pytest.skip(problem)
    return bench


@pytest.fixture
def names(monkeypatch):
    """A stub resolver. Whatever the guard decides, it also blocks every connection except to 127.0.0.1."""
    known, connect = {"localhost": ["127.0.0.1"]}, guard.socket.create_connection

    def resolve(host):
        try:
            return [ipaddress.ip_address(address) for address in known.get(host, [host])]
        except ValueError:
            raise Upstream(f"The host {host} was not found.") from None

    def loopback_only(address, seconds):
        assert address[0] == "127.0.0.1", f"a guard let {address} through"
        return connect(address, seconds)

    monkeypatch.setattr(guard, "resolve", resolve)
    monkeypatch.setattr(guard.socket, "create_connection", loopback_only)
    return known


class Site(ThreadingHTTPServer):
    """`site.pages[path]` is bytes, or (status, headers, bytes). `site.seen` holds the requests."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.pages, self.seen = {"/": b"pong"}, []
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}"


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append(self)
        page = self.server.pages.get(self.path.partition("?")[0], (404, {}, b"no such page"))
        status, headers, body = (200, {}, page) if isinstance(page, bytes) else page
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PUT = answer

    def log_message(self, *_):
        pass


@pytest.fixture
def new_site():
    with contextlib.ExitStack() as started:

        def start(tls=None):
            site = Site()
            if tls:
                site.socket = tls.wrap_socket(site.socket, server_side=True)
            return started.enter_context(serving(site))

        yield start


@pytest.fixture
def site(new_site):
    return new_site()
