"""The private Redis: a unix socket, no TCP port, and nothing on disk."""

import socket
from pathlib import Path

from webapp.infra.errors import Unavailable
from webapp.infra.process import programs


def command(path: Path) -> list[str]:
    listen = ["--port", "0", "--unixsocket", str(path), "--unixsocketperm", "600", "--dir", str(path.parent)]
    return [str(ensure_installed()), *listen, "--save", "", "--hz", "1", "--loglevel", "warning"]


def ensure_installed() -> Path:
    if found := programs.on_path("valkey-server", "redis-server"):
        return found
    try:
        return programs.from_conda_forge("valkey-server", "valkey-server")
    except Exception as error:  # py-rattler's errors share no base class
        reason = str(error).partition("\n")[0]
        raise Unavailable(
            f"Crewhall needs Redis or Valkey, and could not download it ({reason}). Install it with "
            "`sudo apt install redis-server` or `brew install valkey`, or set CREWHALL_REDIS_URL."
        ) from None


def is_responsive(path: Path, seconds: float = 1) -> bool:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(seconds)
        try:
            connection.connect(str(path))
            connection.sendall(b"PING\r\n")
            return bool(connection.recv(64))
        except OSError:
            return False
