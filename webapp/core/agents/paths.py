"""Rules for agent names, and for the paths and sizes of an agent's files."""

import re
from collections.abc import Mapping
from pathlib import PurePosixPath

from webapp.infra.errors import Invalid
from webapp.infra.text.i18n import _

MAIN = "AGENT.md"
MEMORY = "MEMORY.md"  # shown in the folder, but kept as memory rows
MAX_NAME = 64
MAX_FILES = 500
MAX_BYTES = 20_000_000
MAX_PATH_BYTES = 240
MAX_DEPTH = 20

_NAME = re.compile(rf"[A-Za-z0-9_-]{{1,{MAX_NAME}}}")
_FORBIDDEN = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]|^/|^[A-Za-z]:")


def is_valid_name(name: str) -> bool:
    return bool(_NAME.fullmatch(name))


def check_name(name: str) -> None:
    if not is_valid_name(name):
        raise Invalid(
            _("An agent's name is 1 to %(limit)s Latin letters, digits, - or _, such as news-digest.", limit=MAX_NAME),
            field="name",
        )


def split_path(path: str) -> tuple[str, ...]:
    """Split a relative path into its components. Raises `Invalid` if it could leave its folder."""
    path = path.replace("\\", "/")
    parts = PurePosixPath(path).parts
    if not parts or ".." in parts or _FORBIDDEN.search(path):
        shown = path[:100].encode(errors="replace").decode()
        raise Invalid(_("“%(path)s” is not a path inside the folder.", path=shown), field="path")
    return parts


def clean(path: str) -> str:
    """Return the canonical form of a path inside an agent's folder."""
    path = "/".join(split_path(path))
    if len(path.encode()) > MAX_PATH_BYTES or path.count("/") > MAX_DEPTH:
        raise Invalid(_("The path “%(path)s…” is too long.", path=path[:60]), field="path")
    return {MAIN.lower(): MAIN, MEMORY.lower(): MEMORY}.get(path.lower(), path)


def check_size(sizes: list[int]) -> None:
    if len(sizes) > MAX_FILES or sum(sizes) > MAX_BYTES:
        raise Invalid(
            _("An agent can hold %(files)s files and %(size)s MB at most.", files=MAX_FILES, size=MAX_BYTES // 10**6)
        )


def check_folder(files: Mapping[str, bytes]) -> None:
    check_size([len(content) for content in files.values()])
    if MEMORY in files:
        raise Invalid(_("MEMORY.md is the agent's memory. Change it on the Memory tab."), field="path")
    for path in files:
        for folder in map(str, PurePosixPath(path).parents):
            if folder in files or folder == MEMORY:
                raise Invalid(_("“%(path)s” cannot be both a file and a folder.", path=folder), field="path")
