"""Runs a site's own build step in the sandbox, and finds the hosts that packages come from."""

import contextlib
import functools
import posixpath
import re
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

import orjson

from jobs.net import guard
from jobs.registry import job
from jobs.sandbox import detection, process, programs
from jobs.sandbox.backends import Command
from jobs.tools import commands
from jobs.tools.base import Context, Result
from webapp.core import files
from webapp.core.builds import history, site
from webapp.core.files.scopes import Scope
from webapp.core.tools import whitelist
from webapp.core.tools.whitelist import Category, Refused
from webapp.infra import hosts
from webapp.infra.errors import NotFound, Problem
from webapp.infra.process import threads

TIMEOUT_SECONDS = 600
MANIFEST = "package.json"
_BUILD_SCRIPT = 'cd -- "$0" && npm install && npm run build'
_BUILD_ENVIRONMENT = {
    "NEXT_TELEMETRY_DISABLED": "1",
    "ASTRO_TELEMETRY_DISABLED": "1",
    "DO_NOT_TRACK": "1",
    "NO_COLOR": "1",
}
# Each tool is asked, since only it knows its default. pip shows its default only in its help.
_SHOW_INDEXES = "npm config get registry; COLUMNS=500 python3 -m pip install --help | grep -e '--index-url <'"


def build(context: Context) -> Result:
    if (folder := _find_project_folder(context.scope, _list_entries(context.scope))) is None:
        raise NotFound(f"There is no {MANIFEST} with a build script. A plain site needs no build.")
    programs.require_allowed(["npm"], whitelist.entries(context.project_id, Category.SHELL))
    outcome = commands.run(context, ["bash", "-c", _BUILD_SCRIPT, f"./{folder}"], TIMEOUT_SECONDS, _BUILD_ENVIRONMENT)
    if outcome.exceeded_limit:
        error = f"The build was stopped at its {outcome.exceeded_limit} limit."
    elif outcome.code:
        error = f"The build failed with exit code {outcome.code}."
    elif not _built_at(folder, _list_entries(context.scope)):
        error = f"The build left no {site.INDEX} in any of: {', '.join(site.OUTPUT_FOLDERS)}. Make it a static export."
    else:
        error = ""
    notes = [error or "The site is built.", *(problem.message for problem in outcome.refusals)]
    refusals = [problem for problem in outcome.refusals if isinstance(problem, Refused)]
    return Result("\n".join([*notes, outcome.output[-3000:]]), failed=bool(error), refusals=refusals)


def is_stale(scope: Scope) -> bool:
    """Whether there is a build step, and a source file that is newer than its output."""
    if (folder := _find_project_folder(scope, entries := _list_entries(scope))) is None:
        return False
    not_sources = tuple(posixpath.join(folder, name, "") for name in site.OUTPUT_FOLDERS) + history.PRIVATE_FOLDERS
    sources = (entry for entry in entries if not entry.path.startswith(not_sources) and entry.name != "README.md")
    return max(entry.modified_at for entry in sources) > _built_at(folder, entries)


def _list_entries(scope: Scope) -> list[files.Entry]:
    return threads.run(lambda: list(files.walk(scope, skip=history.SKIPPED_FOLDERS)))


def _find_project_folder(scope: Scope, entries: list[files.Entry]) -> str | None:
    """The topmost folder whose package.json has a build script."""
    manifests = (e.path for e in entries if e.name == MANIFEST and not e.path.startswith(history.PRIVATE_FOLDERS))
    for path in sorted(manifests, key=lambda path: path.count("/")):
        with contextlib.suppress(Problem, orjson.JSONDecodeError):
            match orjson.loads(files.read(scope, path, files.MB).decode("utf-8-sig", "replace")):
                case {"scripts": {"build": str()}}:
                    return posixpath.dirname(path)
    return None


def _built_at(folder: str, entries: list[files.Entry]) -> int:
    pages = {posixpath.join(folder, name, site.INDEX) for name in site.OUTPUT_FOLDERS}
    return max((entry.modified_at for entry in entries if entry.path in pages), default=0)


@job("package_hosts")
def package_hosts() -> dict[str, bool]:
    """Each host, and whether it is a private address, such as a company's mirror."""
    return {hosts.parse_pattern(url): _is_private(urlsplit(url).hostname or "") for url in _index_urls()}


def _is_private(host: str) -> bool:
    try:
        return not all(map(hosts.is_public, guard.resolve(host)))
    except Problem:
        return False


@functools.cache
def _index_urls() -> list[str]:
    """Where npm and pip fetch from, as they see it inside the sandbox, which has the machine's own settings."""
    if not detection.state().name:
        return []
    with tempfile.TemporaryDirectory(dir=process.scratch_folder()) as folder:
        output = process.run(
            detection.require_backend(), Command(["bash", "-c", _SHOW_INDEXES], Path(folder)), 60
        ).output
    return re.findall(r"https?://[^\s)]+", output)
