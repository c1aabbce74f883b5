"""Tools that search files. A pattern from a model can take for ever, so it is matched in another process."""

import contextlib
import itertools
from collections.abc import Iterator

import gevent

from jobs.documents import isolation
from jobs.tools.base import Context, tool
from jobs.tools.locations import Location, locate
from webapp.core.files import MB
from webapp.core.tools.tool_list import Group
from webapp.infra.errors import Problem
from webapp.infra.text.i18n import _

MAX_HITS = 200
MAX_FILES = 50_000
MAX_FILE_BYTES = 16 * MB
MAX_BYTES = 64 * MB


@tool(label=_("Search inside files"), group=Group.FILES, read_only=True)
def grep(context: Context, pattern: str, path: str = ".") -> str:
    """Search a file, or all text files under a folder, with a regular expression. Gives file:line:text."""
    start = locate(context, path)
    texts, size, complete = {}, 0, True
    for location in [start] if start.is_file else _walk(start):
        content = None
        with contextlib.suppress(Problem):
            content = location.read(MAX_FILE_BYTES)
        complete &= content is not None
        if content and b"\x00" not in content[:8000]:
            texts[str(location)] = content
            size += len(content)
        if size > MAX_BYTES or len(texts) == MAX_FILES:
            complete = False
            break
    note = "" if complete else "\n[Some files were too large, or too many, to search.]"
    return _format_hits(isolation.call(context.project_id, "grep", pattern, texts, MAX_HITS + 1)) + note


@tool(label=_("Find files by name"), group=Group.FILES, read_only=True)
def glob(context: Context, pattern: str, path: str = ".") -> str:
    """Find files by a pattern such as **/*.csv, relative to path."""
    start = locate(context, path)
    found = {location.path.removeprefix(start.path).lstrip("/"): str(location) for location in _walk(start)}
    note = f"\n[Only the first {MAX_FILES:,} files were looked at.]" if len(found) == MAX_FILES else ""
    names = isolation.call(context.project_id, "glob", pattern, list(found), MAX_HITS + 1)
    return _format_hits([found[name] for name in names]) + note


def _walk(start: Location) -> Iterator[Location]:
    for location in itertools.islice(start.walk(), MAX_FILES):
        gevent.sleep(0)
        yield location


def _format_hits(hits: list[str]) -> str:
    more = [f"[There are more than {MAX_HITS}. Narrow the search.]"] if len(hits) > MAX_HITS else []
    return "\n".join(hits[:MAX_HITS] + more) or "Nothing matches."
