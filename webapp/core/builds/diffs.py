"""What a commit changed, line by line, within limits that keep a page quick."""

import functools

from webapp.core.builds import history
from webapp.infra.text.diffs import Change, compare, kind_of

MAX_FILE_BYTES = 200_000
MAX_FILE_LINES = 3000
MAX_LINES = 4000
MAX_FILES = 60


@functools.lru_cache(maxsize=16)
def between(project_id: str, parent: str | None, sha: str) -> list[Change]:
    """Comparing is slow, so call it in a thread."""
    before, after = history.tree_of(project_id, parent), history.tree_of(project_id, sha)
    changes: list[Change] = []
    shown = 0
    for path in history.changed(before, after):
        lines = _compare(project_id, before, after, path) if shown < MAX_LINES and len(changes) < MAX_FILES else None
        shown += len(lines or ())
        changes.append(Change(path, kind_of(path, before, after), lines))
    return changes


def as_text(content: bytes) -> str | None:
    """None for a file that a page cannot show."""
    return None if len(content) > MAX_FILE_BYTES or b"\0" in content else content.decode("utf-8-sig", "replace")


def _compare(project_id: str, before: history.Tree, after: history.Tree, path: str) -> list[str] | None:
    old, new = (as_text(history.read(project_id, tree, path)) if path in tree else "" for tree in (before, after))
    if old is None or new is None:
        return None
    return compare(old, new) if max(len(old.splitlines()), len(new.splitlines())) <= MAX_FILE_LINES else None
