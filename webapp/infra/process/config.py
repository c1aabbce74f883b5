"""The `CREWHALL_*` settings, and the places on disk that follow from them."""

import hashlib
import os
import re
import tempfile
from pathlib import Path
from typing import Literal

import platformdirs
from pydantic import BaseModel, Field, NonNegativeInt, PositiveFloat, PositiveInt, ValidationError, field_validator

from webapp.infra.errors import Invalid, Unavailable

ROOT = Path(__file__).resolve().parents[3]  # holds `webapp`, `jobs`, `templates` and `static`
PREFIX = "CREWHALL_"
_SOCKET_PATH_LIMIT = 100


class Settings(BaseModel, frozen=True):
    data: Path = Field(default_factory=lambda: platformdirs.user_data_path("crewhall"))
    database_url: str | None = None
    redis_url: str | None = None
    public_url: str | None = None
    listen: str = "127.0.0.1:8000"  # `serve` passes it to its children, which block requests to Crewhall's own address
    plan_timeout: PositiveFloat = 86_400
    shell_timeout: PositiveFloat = 120
    shell_memory_mb: PositiveInt = 2048
    shell_processes: PositiveInt = 256
    sandbox: Literal["bubblewrap", "sandlock", "off"] | None = None
    chromium: str | None = None
    web_processes: PositiveInt = 1
    workers: NonNegativeInt = 1
    log_format: Literal["json", "text"] | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    trusted_proxies: NonNegativeInt = 0
    max_body_mb: PositiveInt = 2
    max_upload_mb: PositiveInt = 50
    max_workspace_mb: PositiveInt = 2048
    max_queued_tasks: PositiveInt = 10_000
    max_streams: PositiveInt = 10_000
    max_requests_per_minute: PositiveInt | None = None

    @field_validator("data")
    @classmethod
    def _make_absolute(cls, path: Path) -> Path:
        return path.expanduser().resolve()

    @field_validator("database_url")
    @classmethod
    def _validate_database_url(cls, url: str | None) -> str | None:
        if url and not re.match(r"postgres(ql)?(\+\w+)?://|sqlite:////", url):
            raise ValueError("give an address such as postgresql://user:password@host/crewhall")
        return url

    @field_validator("redis_url")
    @classmethod
    def _validate_redis_url(cls, url: str | None) -> str | None:
        if url and not url.startswith(("redis://", "rediss://", "unix://")):
            raise ValueError("give an address such as redis://host:6379/0")
        return url

    @field_validator("public_url")
    @classmethod
    def _validate_public_url(cls, url: str | None) -> str | None:
        if url and not re.fullmatch(r"https?://[^/\s?#@]+/?", url, re.IGNORECASE):
            raise ValueError("give an address such as https://crewhall.example.com, with no path")
        return url

    @field_validator("log_format", "log_level", "sandbox", mode="before")
    @classmethod
    def _lowercase(cls, word: str | None) -> str | None:
        return word and word.lower()

    @property
    def files(self) -> Path:
        return self.data / "files"

    @property
    def run(self) -> Path:
        """The folder for sockets and lock files. Backups exclude it."""
        return self.data / "run"

    @property
    def address_file(self) -> Path:
        """The file in which the `serve` that runs the private Redis records its address, and which it keeps locked."""
        return self.run / "address"

    @property
    def redis_socket(self) -> Path:
        """Where the private Redis listens. The kernel limits a socket's path to about 100 bytes."""
        beside_data = self.run / "redis.sock"
        if len(os.fsencode(beside_data)) <= _SOCKET_PATH_LIMIT:
            return beside_data
        name = hashlib.sha256(os.fsencode(self.data)).hexdigest()[:12]
        return Path(tempfile.gettempdir(), f"crewhall-{os.getuid()}-{name}", "redis.sock")


_current: Settings | None = None


def from_environment() -> Settings:
    given = {name.removeprefix(PREFIX).lower(): value for name, value in os.environ.items() if name.startswith(PREFIX)}
    try:
        return Settings.model_validate({name: value for name, value in given.items() if value})
    except ValidationError as error:
        first = error.errors()[0]
        reason = first["msg"].removeprefix("Value error, ")
        raise Invalid(f"{PREFIX}{str(first['loc'][0]).upper()}: {reason}.") from None


def use(chosen: Settings) -> None:
    global _current
    _current = chosen


def settings() -> Settings:
    assert _current, "call runtime.start() first"
    return _current


def prepare_folder(folder: Path) -> None:
    advice = "Set CREWHALL_DATA to a folder that you can write to."
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise Unavailable(f"Cannot create the data folder {folder}: {error.strerror}. {advice}") from None
    if not os.access(folder, os.W_OK | os.X_OK):
        raise Unavailable(f"Cannot write to the data folder {folder}. {advice}")
