"""Spreadsheets and CSV files as comma-separated text. No value is reinterpreted."""

import codecs
import csv
import datetime
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import webencodings

from webapp.infra.errors import Invalid
from webapp.infra.text.i18n import _

_SEPARATORS = "\t;,|"  # on a tie the first wins, since commas are also decimal marks


def read_csv(content: bytes, encoding: str | None) -> Iterator[str]:
    codec = webencodings.Encoding("given", codecs.lookup(encoding or "utf-8"))
    try:
        text = webencodings.decode(content, codec, "strict")[0]
    except UnicodeError:
        message = _(
            "This file is not in %(encoding)s. Save it as “CSV UTF-8”, or have it read with its own encoding, "
            "such as cp1252, cp1251, gb18030 or cp932.",
            encoding=encoding or "UTF-8",
        )
        raise Invalid(message) from None
    csv.field_size_limit(max(csv.field_size_limit(), len(text) + 1))
    if hint := re.match(r'"?sep=(.)"?[\r\n]+', text):
        separator, text = hint[1], text[hint.end() :]
    else:
        separator = max(_SEPARATORS, key=lambda candidate: _separator_score(text, candidate))
    if separator != ",":
        yield f"[Shown with commas. The file itself is separated by {separator!r}.]"
    try:
        yield from _csv_lines(_parse_rows(text, separator, strict=True))
    except csv.Error:
        yield "[A quote in the next row is not closed as CSV asks. The whole file follows as it is.]"
        yield from text.splitlines()


def read_xlsx(content: bytes) -> Iterator[str]:
    import openpyxl

    values, formulas = (
        openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=computed) for computed in (True, False)
    )
    for sheet, formula_sheet in zip(values.worksheets, formulas.worksheets, strict=True):
        for each in (sheet, formula_sheet):
            each.reset_dimensions()  # some programs state a wrong size
        yield f"[Sheet: {sheet.title}]" + ("" if sheet.sheet_state == "visible" else " (hidden)")
        rows = zip(sheet.iter_rows(), formula_sheet.iter_rows(values_only=True), strict=True)
        yield from _csv_lines(map(_excel_cell, cells, sources) for cells, sources in rows)


def read_xls(content: bytes) -> Iterator[str]:
    import xlrd

    book = xlrd.open_workbook(file_contents=content, logfile=io.StringIO())
    readers = {
        xlrd.XL_CELL_DATE: lambda value: xlrd.xldate_as_datetime(value, book.datemode),
        xlrd.XL_CELL_BOOLEAN: bool,
        xlrd.XL_CELL_ERROR: xlrd.error_text_from_code.get,
    }
    for sheet in book.sheets():
        yield f"[Sheet: {sheet.name}]"
        yield from _csv_lines(
            [_format_value(readers[cell.ctype](cell.value) if cell.ctype in readers else cell.value) for cell in row]
            for row in sheet.get_rows()
        )


def _excel_cell(cell: Any, source: Any) -> str:
    """A formula that was never calculated shows as itself."""
    if cell.value is None:
        return _format_value(getattr(source, "text", source))
    if isinstance(cell.value, int | float) and "%" in re.sub(r'"[^"]*"|\\.', "", cell.number_format):
        return f"{_format_value(cell.value * 100.0)}%"
    if isinstance(cell.value, int) and re.fullmatch("0+", cell.number_format):
        return str(cell.value).zfill(len(cell.number_format))
    return _format_value(cell.value)


def _format_value(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.15g}"
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return "" if value is None else str(value)


def _parse_rows(text: str, separator: str, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True, strict=strict)


def _separator_score(text: str, separator: str) -> int:
    """How many of the first rows agree on a number of columns. A title above the header does not mislead it."""
    widths = Counter(len(row) for row in itertools.islice(_parse_rows(text[:100_000], separator), 200) if len(row) > 1)
    return max(widths.values(), default=int(separator == ","))


def _csv_lines(rows: Iterable[Iterable[str]]) -> Iterator[str]:
    for row in rows:
        if any(cells := [cell.strip() for cell in row]):
            csv.writer(line := io.StringIO(), lineterminator="\n").writerow(cells)
            yield line.getvalue()[:-1]
