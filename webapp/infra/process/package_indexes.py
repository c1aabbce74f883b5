"""Where this machine's own pip and npm fetch packages from, so that an agent's commands can do the same."""

import configparser
import contextlib
import os
import re
from pathlib import Path
from urllib.parse import urlsplit

_PIP_FILES = ("/etc/pip.conf", "~/.pip/pip.conf", "~/.config/pip/pip.conf")
_NPM_FILES = ("/etc/npmrc", "/usr/etc/npmrc", "/usr/local/etc/npmrc", "~/.npmrc")


def configured() -> dict[str, str]:
    """Environment variables for the indexes that differ from the tools' defaults. They hold no credentials."""
    found = {
        "PIP_INDEX_URL": os.environ.get("PIP_INDEX_URL") or _pip_setting(),
        "npm_config_registry": os.environ.get("npm_config_registry")  # noqa: SIM112
        or os.environ.get("NPM_CONFIG_REGISTRY")
        or _npm_setting(),
    }
    return {name: _without_credentials(url) for name, url in found.items() if url.startswith("http")}


def _pip_setting() -> str:
    parser = configparser.RawConfigParser(strict=False)
    with contextlib.suppress(configparser.Error):
        parser.read_string(_read_all(_PIP_FILES))
    return parser.get("install", "index-url", fallback="") or parser.get("global", "index-url", fallback="")


def _npm_setting() -> str:
    found = re.findall(r"""^\s*registry\s*=\s*["']?([^\s"']+)""", _read_all(_NPM_FILES), re.MULTILINE)
    return found[-1] if found else ""


def _read_all(paths: tuple[str, ...]) -> str:
    texts = []
    for path in paths:
        with contextlib.suppress(OSError, RuntimeError):
            texts.append(Path(path).expanduser().read_text("utf-8-sig", "replace"))
    return "\n".join(texts)


def _without_credentials(url: str) -> str:
    link = urlsplit(url)
    return link._replace(netloc=link.netloc.rpartition("@")[2]).geturl()
