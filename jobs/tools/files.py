"""Tools that read and change files."""

import codecs
import contextlib
from typing import Annotated

from pydantic import Field

from jobs.documents import isolation, paging
from jobs.tools.base import Context, Result, tool
from jobs.tools.locations import locate
from webapp.core import files
from webapp.core.tools.tool_list import Group
from webapp.infra.db.columns import storable
from webapp.infra.errors import Invalid
from webapp.infra.text.i18n import _

MAX_NAMES = 1000
DOCUMENT_SUFFIXES = (".pdf", ".docx", ".xlsx", ".xlsm", ".xls", ".csv", ".tsv")

Source = Annotated[str, Field(alias="from")]


@tool(label=_("Read files"), group=Group.FILES, read_only=True)
def read_file(
    context: Context,
    path: str,
    offset: Annotated[int | None, Field(ge=0, description="First line, from 1")] = None,
    limit: Annotated[int | None, Field(ge=1, description="Number of lines")] = None,
    column: Annotated[int | None, Field(ge=0, description="Start within a very long line")] = None,
    encoding: Annotated[str | None, Field(description="Only if the text comes out garbled")] = None,
) -> str:
    """Read a text, PDF, Word, Excel or CSV file. A long one comes in pages. Paths start in your working folder."""
    location = locate(context, path)
    content, suffix = location.read(), files.suffix_of(location.path)
    if suffix in DOCUMENT_SUFFIXES and content:
        text = isolation.document_text(context.project_id, content, suffix, encoding and _validate_encoding(encoding))
    else:
        text = content.decode(_validate_encoding(encoding or "utf-8-sig"), "replace")
        if "\x00" in text[:8000]:
            raise Invalid(
                f"{location} ({len(content):,} bytes) is not UTF-8 text, PDF, .docx, .xlsx, .xls or CSV. "
                "If it is text, give its encoding, such as utf-16."
            )
    return paging.page(text, offset or 1, limit, column or 1) if text else "The file is empty."


@tool(label=_("Write files"), group=Group.FILES)
def write_file(context: Context, path: str, content: str) -> Result:
    """Create or overwrite a text file, and the folders above it. People in the chat can download it."""
    location = locate(context, path)
    location.write(storable(content).encode())
    return Result(f"Wrote {location}.", files=location.chat_paths)


@tool(label=_("Add to files"), group=Group.FILES)
def append_file(context: Context, path: str, content: str) -> Result:
    """Add text to the end of a file, which is created if it is missing."""
    location = locate(context, path).require_writable()
    files.append(location.root, location.path, storable(content).encode())
    return Result(f"Added to {location}.", files=location.chat_paths)


@tool(label=_("Edit files"), group=Group.FILES)
def edit_file(context: Context, path: str, oldString: str, newString: str) -> Result:
    """Replace text in a file. oldString must occur exactly once."""
    location = locate(context, path).require_writable()
    content, old, new = location.read(), storable(oldString).encode(), storable(newString).encode()
    if b"\r\n" in content and (b"\n" not in old or old not in content):  # read_file shows every line end as \n
        old, new = (text.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n") for text in (old, new))
    if not old or old not in content:
        raise Invalid(f"oldString is not in {location}. Read the file, and copy the text exactly.")
    if content.find(old) != content.rfind(old):
        raise Invalid(f"oldString occurs more than once in {location}. Include more of the text around it.")
    location.write(content.replace(old, new))
    return Result(f"Edited {location}.", files=location.chat_paths)


@tool(label=_("List folders"), group=Group.FILES, read_only=True)
def list_dir(context: Context, path: str = ".") -> str:
    """List a folder, one name a line. Folders end in a slash."""
    names = locate(context, path).list_names()
    more = [f"[{len(names) - MAX_NAMES:,} more. Use glob to find a file.]"] if len(names) > MAX_NAMES else []
    return "\n".join(names[:MAX_NAMES] + more) or "The folder is empty."


@tool(label=_("Make folders"), group=Group.FILES)
def make_dir(context: Context, path: str) -> str:
    """Create a folder, and the folders above it."""
    location = locate(context, path).require_writable()
    files.make_folder(location.root, location.path)
    return f"The folder {location} exists."


@tool(label=_("Delete files"), group=Group.FILES)
def delete_file(context: Context, path: str) -> str:
    """Delete one file. It does not delete folders."""
    location = locate(context, path).require_writable()
    files.delete(location.root, location.path)
    return f"Deleted {location}."


@tool(label=_("Copy files"), group=Group.FILES)
def copy_file(context: Context, source: Source, to: str) -> Result:
    """Copy one file, overwriting what is there."""
    origin, target = locate(context, source), locate(context, to)
    if origin.is_agent_file:
        target.write(origin.read())
    else:
        with files.open_file(origin.root, origin.path) as file:
            target.write(files.chunks(file))
    return Result(f"Copied {origin} to {target}.", files=target.chat_paths)


@tool(label=_("Move and rename files"), group=Group.FILES)
def move_file(context: Context, source: Source, to: str) -> Result:
    """Move or rename one file, overwriting what is there."""
    origin, target = locate(context, source).require_writable(), locate(context, to).require_writable()
    files.move(origin.root, origin.path, target.root, target.path)
    return Result(f"Moved {origin} to {target}.", files=target.chat_paths)


def _validate_encoding(encoding: str) -> str:
    with contextlib.suppress(LookupError, ValueError):
        b"a".decode(encoding, "replace")
        if codecs.lookup(encoding).name != "punycode":  # no file uses it, and decoding a few megabytes takes hours
            return encoding
    raise Invalid(f"There is no encoding named {encoding}. Try utf-16, cp1252, cp1251, gb18030 or cp932.")
