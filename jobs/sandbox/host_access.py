"""What a confined command sees of the machine: programs to run, and an environment without the server's settings."""

import contextlib
import functools
import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from webapp.core.tools import whitelist
from webapp.infra.process import package_indexes

PATH = ("/usr/local/bin", "/usr/bin", "/bin")
_SYSTEM_FOLDERS = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")
# Not all of /etc: a command that root starts owns the password hashes and private keys there.
_ETC_PATTERNS = (
    "alternatives ca-certificates chromium* crypto-policies fonts group hosts java* ld.so.* localtime magic* "
    "mime.types nsswitch.conf *-release passwd pki/ca-trust pki/tls/cert* pki/tls/openssl.cnf protocols python3* "
    "services ssl/cert* ssl/openssl.cnf timezone *_version"
)
_CERTIFICATE_VARIABLES = (
    "SSL_CERT_FILE",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "NODE_EXTRA_CA_CERTS",
)
_BASE_ENVIRONMENT = {
    "LANG": "C.UTF-8",
    "TERM": "dumb",
    "USER": "agent",
    "CI": "1",
    "PYTHONUNBUFFERED": "1",
    "PYTHONDONTWRITEBYTECODE": "1",
    "PIP_CONFIG_FILE": os.devnull,
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    "PIP_NO_CACHE_DIR": "1",
    "npm_config_update_notifier": "false",
    "npm_config_audit": "false",
    "npm_config_fund": "false",
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_AUTHOR_NAME": "Agent",
    "GIT_COMMITTER_NAME": "Agent",
    "EMAIL": "agent@localhost",
}


def base_python() -> Path:
    """Crewhall's own interpreter, outside its virtual environment."""
    return Path(sys.executable).resolve()


@functools.cache
def _extra_bin_folders() -> list[Path]:
    """The folders of Python and Node where a version manager has put them outside the system's."""
    found = [base_python(), *(Path(node).resolve() for node in [shutil.which("node")] if node)]
    return [program.parent for program in found if str(program.parent) not in PATH]


@functools.cache
def readable_paths() -> list[Path]:
    found = [
        *map(Path, _SYSTEM_FOLDERS),
        *(path for pattern in _ETC_PATTERNS.split() for path in Path("/etc").glob(pattern)),
    ]
    found += (folder.with_name(part) for folder in _extra_bin_folders() for part in (folder.name, "lib"))
    found += (Path(os.environ[name]) for name in _CERTIFICATE_VARIABLES if os.environ.get(name))
    present = dict.fromkeys(path for path in found if path.is_absolute() and path.exists())
    return [path for path in present if present.keys().isdisjoint(path.parents)]


def search_path() -> str:
    return ":".join([*PATH, *map(str, _extra_bin_folders())])


def environment() -> dict[str, str]:
    certificates = {name: os.environ[name] for name in _CERTIFICATE_VARIABLES if os.environ.get(name)}
    return _BASE_ENVIRONMENT | certificates | package_indexes.configured()


def exclude_protected(path: Path, protected: list[Path]) -> Iterator[Path]:
    """A path, or the parts of it that hold nothing protected. Neither sandbox can reliably deny a subpath."""
    if any(map(path.is_relative_to, protected)):
        return
    if not any(hidden.is_relative_to(path) for hidden in protected):
        yield path
        return
    with contextlib.suppress(OSError):
        for child in sorted(path.iterdir()):
            if not child.is_symlink():
                yield from exclude_protected(child, protected)


def whitelisted_paths(project_id: str) -> list[Path]:
    protected = whitelist.protected()
    parts = (part for folder in whitelist.folders(project_id) for part in exclude_protected(folder, protected))
    return [part for part in parts if os.path.isdir(part) or os.path.isfile(part)]  # noqa: PTH112, PTH113
