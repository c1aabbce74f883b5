"""The beginning of a file, in a form that a page can show."""

import csv
import io
import itertools
from typing import NamedTuple

from webapp.core import files
from webapp.core.scopes import Scope
from webapp.views.downloads import is_image, suffix_of

BYTES = 40_000
ROWS, COLUMNS = 50, 30


class Preview(NamedTuple):
    kind: str  # image, table, markdown, text, or none
    text: str = ""
    rows: tuple[list[str], ...] = ()
    cut: bool = False


def of(scope: Scope, entry: files.Entry) -> Preview:
    suffix = suffix_of(entry.path)
    if is_image(entry.path):
        return Preview("image")
    with files.open_file(scope, entry.path) as file:
        text = io.TextIOWrapper(file, "utf-8-sig", errors="replace").read(BYTES)
    if "\0" in text:
        return Preview("none")
    cut = len(text) == BYTES
    if suffix in (".csv", ".tsv"):
        return _table(text, cut)
    return Preview("markdown" if suffix == ".md" else "text", text, cut=cut)


def _table(text: str, cut: bool) -> Preview:
    def read(delimiter: str) -> list[list[str]]:
        filled = (row for row in csv.reader(io.StringIO(text), delimiter=delimiter) if any(map(str.strip, row)))
        return list(itertools.islice(filled, ROWS + 1))

    # The real delimiter splits every row, heading included, and a decimal comma splits only some.
    rows = max(map(read, "\t;,"), key=lambda rows: sum(len(row) > 1 for row in rows))
    cut = cut or len(rows) > ROWS or any(len(row) > COLUMNS for row in rows)
    return Preview("table", rows=tuple(row[:COLUMNS] for row in rows[:ROWS]), cut=cut)
