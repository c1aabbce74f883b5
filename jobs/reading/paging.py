"""Cuts a long text into pages that a model can ask for one by one."""

from webapp.core import texts
from webapp.core.errors import Invalid

PAGE = 30_000  # characters; below the size at which a tool's result is cut


def page(text: str, offset: int, limit: int | None, column: int, size: int = PAGE) -> str:
    """Lines from `offset` on, counted from 1, with a last line that says how to go on."""
    lines = texts.unix_lines(text).removesuffix("\n").split("\n")
    if offset > len(lines):
        raise Invalid(f"The file has only {len(lines):,} lines.")
    first = lines[offset - 1][column - 1 :]
    if len(first) > size:
        return f"{first[:size]}\n[Line {offset} goes on. Continue with offset={offset}, column={column + size}.]"
    taken, room = [first], size - len(first)
    for line in lines[offset : offset - 1 + min(limit or size, size)]:
        if (room := room - len(line) - 1) < 0:
            break
        taken.append(line)
    if (last := offset + len(taken) - 1) < len(lines):
        taken.append(f"[Lines {offset} to {last} of {len(lines)}. Continue with offset={last + 1}.]")
    return "\n".join(taken)
