"""PDF and Word files as text. Spreadsheets are in `tables`."""

import io
from collections.abc import Iterator
from typing import Any

from jobs.documents import tables
from webapp.infra.errors import Invalid, Problem

MAX_TEXT = 8_000_000  # characters


def extract_text(content: bytes, suffix: str, encoding: str | None) -> str:
    readers = {
        ".pdf": _read_pdf,
        ".docx": _read_docx,
        ".xlsx": tables.read_xlsx,
        ".xlsm": tables.read_xlsx,
        ".xls": tables.read_xls,
    }
    parts, size = [], 0
    try:
        for part in readers[suffix](content) if suffix in readers else tables.read_csv(content, encoding):
            if (size := size + len(part) + 1) > MAX_TEXT:
                parts.append(f"[The file goes on, but only its first {MAX_TEXT:,} characters can be read this way.]")
                break
            parts.append(part)
    except (Problem, MemoryError):
        raise
    except Exception as error:  # each library has many errors of its own for a damaged file
        raise Invalid(
            f"The file cannot be read as {suffix}. It may be damaged, locked with a password, or of another kind "
            f"({type(error).__name__}: {str(error)[:200]})."
        ) from None
    return "\n".join(parts)


def _read_pdf(content: bytes) -> Iterator[str]:
    import pypdf

    reader = pypdf.PdfReader(io.BytesIO(content))
    if reader.is_encrypted and not reader.decrypt(""):
        raise Invalid("This PDF is locked with a password. Ask for a copy without one.")
    for number, page in enumerate(reader.pages, 1):
        yield f"[Page {number}]"
        yield page.extract_text().strip() or "[This page has no text. It may be a scan or a picture.]"
    fields = reader.get_fields() or {}
    yield from (f"[Form field] {name}: {field.value}" for name, field in fields.items() if field.value)


def _read_docx(content: bytes) -> Iterator[str]:
    import mammoth
    from markdownify import markdownify

    def skip_image(_image: Any) -> list[Any]:
        return []

    html = mammoth.convert_to_html(io.BytesIO(content), convert_image=skip_image).value
    text = markdownify(
        html, heading_style="atx", escape_underscores=False, escape_asterisks=False, table_infer_header=True
    )
    yield from text.strip().splitlines()
