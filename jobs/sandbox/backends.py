"""The two sandbox backends. Each turns a command into a launch spec, which `launcher` carries out."""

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
from jobs.sandbox import host_access
from webapp.core.files import MB
from webapp.infra.errors import Unavailable
from webapp.infra.process.config import settings

WORKSPACE = "/workspace"
_PROXY_PORT = 3128
# The first thing that runs inside bubblewrap. Its network holds nothing but a loopback, so it opens the proxy's port
# there and hands the socket to the worker. RLIMIT_NPROC counts threads, and only those of this sandbox.
_BOOTSTRAP = """\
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
    folder: Path  # the working directory; writable
    home: Path | None = None  # writable, and kept between commands; without one, a temporary folder is the home
    rules: Rules | None = None  # None means no network access
    writable: Sequence[Path] = ()
    readable: Sequence[Path] = ()
    agent_files: Path | None = None  # read only
    environment: Mapping[str, str] = field(default_factory=dict)


@dataclass(slots=True)
class Launch:
    """One start of a command. `stack` closes when the command has ended."""

    command: Command
    scratch: Path
    proxy: Proxy | None
    stack: ExitStack
    inherited_sockets: list[socket.socket] = field(default_factory=list)

    def environment(self, home: str, temporary: str, proxy_port: int) -> dict[str, str]:
        paths = {"HOME": home, "TMPDIR": temporary, "PATH": f"{home}/.local/bin:{host_access.search_path()}"}
        network = self.proxy.environment(proxy_port) if self.proxy else {}
        return (
            host_access.environment()
            | paths
            | {"npm_config_prefix": f"{home}/.local"}
            | network
            | dict(self.command.environment)
        )

    def readable(self) -> list[Path]:
        """The system's folders, without the data folder if it lies among them."""
        paths = (*host_access.readable_paths(), *self.command.readable)
        return [part for path in paths for part in host_access.exclude_protected(path, [settings().data])]


class Bubblewrap:
    name = "bubblewrap"

    def agent_files_path(self, stored: Path) -> str:
        return "/agent"

    def launch_spec(self, launch: Launch) -> dict[str, Any]:
        if not (program := shutil.which("bwrap")):
            raise Unavailable("bwrap is not installed.")
        command = launch.command
        argv = [program, "--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL"]
        argv += ["--die-with-parent", "--new-session", "--hostname", "sandbox", "--proc", "/proc", "--dev", "/dev"]
        argv += ["--size", str(256 * MB), "--tmpfs", "/dev/shm", "--bind", str(launch.scratch), "/tmp"]
        readable = [path for path in launch.readable() if not any(map(path.is_relative_to, command.writable))]
        for flag, paths in (("--ro-bind", readable), ("--bind", command.writable)):
            argv += [part for path in paths for part in (flag, str(path), str(path))]
        home = "/agent-home" if command.home else "/tmp"
        if command.home:
            argv += ["--bind", str(command.home), home]
        if command.agent_files:
            argv += ["--ro-bind", str(command.agent_files), self.agent_files_path(command.agent_files)]
        argv += ["--bind", str(command.folder), WORKSPACE, "--chdir", WORKSPACE]
        argv += [
            "--remount-ro",
            "/dev",
            "--remount-ro",
            "/",
            "--",
            str(host_access.base_python()),
            "-I",
            "-S",
            "-c",
            _BOOTSTRAP,
        ]
        argv += [*map(str, self._open_proxy_channel(launch)), str(settings().shell_processes * 8), *command.argv]
        return {"argv": argv, "environment": launch.environment(home, "/tmp", _PROXY_PORT)}

    def _open_proxy_channel(self, launch: Launch) -> tuple[int, int]:
        if not (proxy := launch.proxy):
            return 0, 0
        worker_end, sandbox_end = map(launch.stack.enter_context, socket.socketpair())

        def receive() -> None:
            for descriptor in recv_fds(worker_end, 1, 1)[1]:
                proxy.serve(socket.socket(fileno=descriptor))

        launch.stack.callback(gevent.spawn(receive).kill)
        launch.inherited_sockets.append(sandbox_end)
        return sandbox_end.fileno(), _PROXY_PORT


class Sandlock:
    name = "sandlock"

    def agent_files_path(self, stored: Path) -> str:
        return str(stored)

    def launch_spec(self, launch: Launch) -> dict[str, Any]:
        command, port = launch.command, 0
        if launch.proxy:
            listener = socket.socket()
            listener.bind(("127.0.0.1", 0))
            listener.listen(128)
            launch.proxy.serve(listener)
            port = listener.getsockname()[1]
        home = command.home or launch.scratch
        readable = [*launch.readable(), command.agent_files, "/proc", "/dev/urandom", "/dev/random", "/dev/zero"]
        policy = {
            "fs_readable": [str(path) for path in readable if path],
            "fs_writable": [*map(str, (command.folder, home, launch.scratch, *command.writable)), "/dev/null"],
            "net_allow": [f"tcp://127.0.0.1:{port}"] if port else [],
            "cwd": str(command.folder),
            "max_processes": settings().shell_processes * 2,  # a hard cap between the launcher's checks
        }
        environment = launch.environment(str(home), str(launch.scratch), port)
        return {"argv": ["/usr/bin/env", "--", *command.argv], "environment": environment, "sandlock": policy}


Backend = Bubblewrap | Sandlock
BACKENDS: dict[str, Backend] = {kind.name: kind for kind in (Bubblewrap(), Sandlock())}
