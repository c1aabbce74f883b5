"""The beginning of a file, in a form that a page can show. Documents are read by a worker, as agents read them."""

import csv
import io
import itertools
from typing import NamedTuple

from webapp.core import files
from webapp.core.files import suffix_of
from webapp.core.files.quota import MB
from webapp.core.files.scopes import Scope
from webapp.infra.errors import Problem
from webapp.infra.redis import job_queue
from webapp.views.common.downloads import is_image

LENGTH = 20_000
ROWS, COLUMNS = 50, 30
TABLES, DOCUMENTS = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls"), (".pdf", ".docx")
PAGES, PAGE_BYTES = (".html", ".htm"), 10 * MB


class Preview(NamedTuple):
    kind: str  # image, page, table, markdown, text, or none
    text: str = ""
    rows: tuple[list[str], ...] = ()
    cut: bool = False


def for_file(scope: Scope, entry: files.Entry) -> Preview:
    path, suffix = entry.path, suffix_of(entry.path)
    if is_image(path):
        return Preview("image")
    try:
        text = _text(scope, path)
    except Problem:
        return Preview("none")
    if "\0" in text:
        return Preview("none")
    cut = len(text) >= LENGTH
    if suffix in PAGES and entry.size <= PAGE_BYTES:
        return Preview("page", text, cut=cut)
    return _table(text, cut) if suffix in TABLES else Preview("markdown" if suffix == ".md" else "text", text, cut=cut)


def read_page(scope: Scope, path: str) -> str:
    return files.read(scope, path, PAGE_BYTES).decode("utf-8-sig", errors="replace")


def _text(scope: Scope, path: str) -> str:
    if suffix_of(path) in TABLES + DOCUMENTS:
        return str(job_queue.call("read_document", project_id=scope.project_id, scope_name=scope.name, path=path))
    with io.TextIOWrapper(files.open_file(scope, path), "utf-8-sig", errors="replace") as file:
        return file.read(LENGTH)


def _table(text: str, cut: bool) -> Preview:
    """The first sheet. The reader writes rows with commas, and its own remarks and sheets' names in brackets."""
    lines = io.StringIO(text, newline=None)
    rows = csv.reader(itertools.takewhile(_is_row, itertools.dropwhile(_is_remark, lines)))
    shown = list(itertools.islice(rows, ROWS))
    cut = cut or bool(lines.readline()) or any(len(row) > COLUMNS for row in shown)
    return Preview("table" if shown else "none", rows=tuple(row[:COLUMNS] for row in shown), cut=cut)


def _is_remark(line: str) -> bool:
    return line.startswith(("[Sheet: ", "[Shown with commas", "[A quote "))


def _is_row(line: str) -> bool:
    return not _is_remark(line)
