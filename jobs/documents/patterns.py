"""Matching for the grep and glob tools."""

import itertools
import re

from webapp.infra.errors import Invalid

_CONTEXT_CHARACTERS = 200  # characters shown on each side of a match in a long line


def grep(pattern: str, files: dict[str, bytes], limit: int) -> list[str]:
    try:
        search = re.compile(pattern).search
    except (re.error, OverflowError, RecursionError) as error:
        raise Invalid(f"That is not a regular expression: {error}.") from None
    hits = (
        f"{path}:{number}:{line[max(found.start() - _CONTEXT_CHARACTERS, 0) : found.start() + _CONTEXT_CHARACTERS]}"
        for path, content in files.items()
        for number, raw in enumerate(content.splitlines(), 1)
        if (found := search(line := raw.decode("utf-8-sig", "replace")))
    )
    return list(itertools.islice(hits, limit))


def glob(pattern: str, paths: list[str], limit: int) -> list[str]:
    from wcmatch import glob as globs
    from wcmatch._wcparse import PatternLimitException

    try:
        found = globs.globfilter(paths, pattern.removeprefix("./"), flags=globs.GLOBSTAR | globs.BRACE | globs.DOTGLOB)
    except PatternLimitException:
        raise Invalid("That pattern has too many alternatives.") from None
    return sorted(found)[:limit]
