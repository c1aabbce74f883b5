"""The two sandboxes. Each turns a command into an order for the launcher."""

import shutil
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from socket import recv_fds
from typing import Any

import gevent
from gevent import socket

from jobs.net.guard import Rules
from jobs.net.proxy import Proxy
from jobs.sandbox import view
from webapp.core.files import MB
from webapp.infra.errors import Unavailable
from webapp.infra.process.config import settings

WORKSPACE = "/workspace"
_PROXY_PORT = 3128
# The first thing that runs inside bubblewrap. Its network holds nothing but a loopback, so it opens the proxy's port
# there and hands the socket to the worker. The process limit counts threads, and this sandbox's alone.
_ENTER = """\
import _signal, _socket, os, resource, sys
channel, port, threads = map(int, sys.argv[1:4])
if port:
    listener, worker = _socket.socket(), _socket.socket(fileno=channel)
    listener.bind(("127.0.0.1", port))
    listener.listen(128)
    worker.sendmsg([b"!"], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, listener.fileno().to_bytes(4, sys.byteorder))])
    worker.close()
try:
    resource.setrlimit(resource.RLIMIT_NPROC, (threads, threads))
except ValueError:
    pass
_signal.signal(_signal.SIGPIPE, _signal.SIG_DFL)
_signal.signal(_signal.SIGXFSZ, _signal.SIG_DFL)
os.execv("/usr/bin/env", ["env", "--", *sys.argv[4:]])
"""


@dataclass(frozen=True, slots=True)
class Command:
    argv: Sequence[str]
    folder: Path  # where it starts; writable
    home: Path | None = None  # writable, and kept between commands; without one, a temporary folder is the home
    rules: Rules | None = None  # None is no network at all
    writable: Sequence[Path] = ()
    readable: Sequence[Path] = ()
    own_files: Path | None = None  # read only
    environment: Mapping[str, str] = field(default_factory=dict)


@dataclass(slots=True)
class Launch:
    """One start of a command. `stack` closes when the command has ended."""

    command: Command
    scratch: Path
    proxy: Proxy | None
    stack: ExitStack
    passed: list[socket.socket] = field(default_factory=list)

    def environment(self, home: str, temporary: str, proxy_port: int) -> dict[str, str]:
        places = {"HOME": home, "TMPDIR": temporary, "PATH": f"{home}/.local/bin:{view.search_path()}"}
        network = self.proxy.environment(proxy_port) if self.proxy else {}
        return (
            view.environment()
            | places
            | {"npm_config_prefix": f"{home}/.local"}
            | network
            | dict(self.command.environment)
        )

    def readable(self) -> list[Path]:
        """The system's folders, without the data folder if it lies among them."""
        wanted = (*view.readable(), *self.command.readable)
        return [part for path in wanted for part in view.without(path, [settings().data])]


class Bubblewrap:
    name = "bubblewrap"

    def own_files_at(self, stored: Path) -> str:
        return "/agent"

    def order(self, launch: Launch) -> dict[str, Any]:
        if not (program := shutil.which("bwrap")):
            raise Unavailable("bwrap is not installed.")
        command = launch.command
        argv = [program, "--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL"]
        argv += ["--die-with-parent", "--new-session", "--hostname", "sandbox", "--proc", "/proc", "--dev", "/dev"]
        argv += ["--size", str(256 * MB), "--tmpfs", "/dev/shm", "--bind", str(launch.scratch), "/tmp"]
        readable = [path for path in launch.readable() if not any(map(path.is_relative_to, command.writable))]
        for how, paths in (("--ro-bind", readable), ("--bind", command.writable)):
            argv += [part for path in paths for part in (how, str(path), str(path))]
        home = "/agent-home" if command.home else "/tmp"
        if command.home:
            argv += ["--bind", str(command.home), home]
        if command.own_files:
            argv += ["--ro-bind", str(command.own_files), self.own_files_at(command.own_files)]
        argv += ["--bind", str(command.folder), WORKSPACE, "--chdir", WORKSPACE]
        argv += ["--remount-ro", "/dev", "--remount-ro", "/", "--", str(view.base_python()), "-I", "-S", "-c", _ENTER]
        argv += [*map(str, self._channel(launch)), str(settings().shell_processes * 8), *command.argv]
        return {"argv": argv, "environment": launch.environment(home, "/tmp", _PROXY_PORT)}

    def _channel(self, launch: Launch) -> tuple[int, int]:
        if not (proxy := launch.proxy):
            return 0, 0
        ours, theirs = map(launch.stack.enter_context, socket.socketpair())

        def receive() -> None:
            for descriptor in recv_fds(ours, 1, 1)[1]:
                proxy.serve(socket.socket(fileno=descriptor))

        launch.stack.callback(gevent.spawn(receive).kill)
        launch.passed.append(theirs)
        return theirs.fileno(), _PROXY_PORT


class Sandlock:
    name = "sandlock"

    def own_files_at(self, stored: Path) -> str:
        return str(stored)

    def order(self, launch: Launch) -> dict[str, Any]:
        command, port = launch.command, 0
        if launch.proxy:
            listener = socket.socket()
            listener.bind(("127.0.0.1", 0))
            listener.listen(128)
            launch.proxy.serve(listener)
            port = listener.getsockname()[1]
        home = command.home or launch.scratch
        readable = [*launch.readable(), command.own_files, "/proc", "/dev/urandom", "/dev/random", "/dev/zero"]
        policy = {
            "fs_readable": [str(path) for path in readable if path],
            "fs_writable": [*map(str, (command.folder, home, launch.scratch, *command.writable)), "/dev/null"],
            "net_allow": [f"tcp://127.0.0.1:{port}"] if port else [],
            "cwd": str(command.folder),
            "max_processes": settings().shell_processes * 2,  # a ceiling between two of the launcher's counts
        }
        environment = launch.environment(str(home), str(launch.scratch), port)
        return {"argv": ["/usr/bin/env", "--", *command.argv], "environment": environment, "sandlock": policy}


Kind = Bubblewrap | Sandlock
KINDS: dict[str, Kind] = {kind.name: kind for kind in (Bubblewrap(), Sandlock())}
