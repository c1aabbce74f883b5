"""What a version of an agent, or a commit of a build, changed in one file."""

import difflib
from collections.abc import Container
from typing import NamedTuple


class Change(NamedTuple):
    path: str
    kind: str  # added, removed or changed
    lines: list[str] | None  # of a unified diff; None if the file is not text, or too long to compare


def kind_of(path: str, before: Container[str], after: Container[str]) -> str:
    return "added" if path not in before else "removed" if path not in after else "changed"


def compare(old: str, new: str) -> list[str]:
    """Return the lines of a unified diff. It takes more than linear time, so call it in a thread."""
    lines = difflib.unified_diff(old.splitlines(), new.splitlines(), lineterm="")
    return list(lines)[2:]  # the first two only name the files
