"""Cuts a long text into pages that a model can ask for one by one."""

import bisect

from webapp.infra.errors import Invalid
from webapp.infra.text import texts

PAGE_SIZE = 30_000  # characters; below the size at which a tool's result is truncated


def page(text: str, offset: int, limit: int | None, column: int, size: int = PAGE_SIZE) -> str:
    """Lines from `offset` on, counted from 1, with a last line that says how to continue."""
    text = texts.normalize_newlines(text).removesuffix("\n") + "\n"
    if offset > (count := text.count("\n")):
        raise Invalid(f"The file has only {count:,} lines.")
    # Only the page is split: a list of all of a big file's lines can take a gigabyte.
    line_start = bisect.bisect_left(range(len(text)), offset - 1, key=lambda end: text.count("\n", 0, end))
    start = min(line_start + column - 1, text.index("\n", line_start))
    first, *rest = text[start : min(start + size + 1, len(text) - 1)].split("\n")
    if len(first) > size:
        return f"{first[:size]}\n[Line {offset} goes on. Continue with offset={offset}, column={column + size}.]"
    lines, remaining = [first], size - len(first)
    for line in rest[: min(limit or size, size) - 1]:
        if (remaining := remaining - len(line) - 1) < 0:
            break
        lines.append(line)
    if (last := offset + len(lines) - 1) < count:
        lines.append(f"[Lines {offset} to {last} of {count}. Continue with offset={last + 1}.]")
    return "\n".join(lines)
