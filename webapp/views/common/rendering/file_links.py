"""Links and pictures in Markdown. Those that name a file of the working folder lead to it.

`plugin` only marks them, so that its HTML can be cached for every reader. `resolve` then looks the files up.
"""

import posixpath
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from flask import g, url_for
from markupsafe import Markup, escape

from webapp.core import files
from webapp.core.files.scopes import Scope
from webapp.infra.errors import Problem
from webapp.views.common.downloads import is_image

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

MAX_FILES = 200  # looked up for one text
# Commands see the working folder as /workspace, and models have learned sandbox:/mnt/data from ChatGPT.
WORKING_FOLDER = re.compile(r"(?:sandbox:/*|/)(?:workspace|mnt/data)/|sandbox:/*")
NOT_RELATIVE = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:|[/#?]|$")
# nh3 escapes < in text and " in attributes, so nothing that was typed can match these.
MARKED_LINK = re.compile(r'<a data-file="([^"]*)"')
MARKED_PICTURE = re.compile(r'<span data-picture="([^"]*)">([^<]*)</span>')


def _file_path(address: str) -> str | None:
    """Still percent-encoded. It starts with a slash if it counts from the top of the working folder."""
    if prefix := WORKING_FOLDER.match(address):
        address = f"/{address[prefix.end() :]}"
    elif NOT_RELATIVE.match(address):
        return None
    return re.split("[?#]", address)[0]


def _opening_tag(address: str) -> Markup:
    if path := _file_path(address):
        return Markup('<a data-file="{}">').format(path)
    return Markup('<a href="{}">').format(address)


def _link_open(_renderer: Any, tokens: Sequence["Token"], index: int, _options: Any, env: dict[str, Any]) -> str:
    env["in_link"] = True
    return str(_opening_tag(str(tokens[index].attrs["href"])))


def _link_close(_renderer: Any, _tokens: Sequence["Token"], _index: int, _options: Any, env: dict[str, Any]) -> str:
    env["in_link"] = False
    return "</a>"


def _image(_renderer: Any, tokens: Sequence["Token"], index: int, _options: Any, env: dict[str, Any]) -> str:
    """The address of any other image could carry the chat to another host, so it loads only when someone follows it."""
    address = str(tokens[index].attrs["src"])
    label = escape(tokens[index].content or unquote(address))
    if path := _file_path(address):
        label = Markup('<span data-picture="{}">{}</span>').format(path, label)
    return str(label if env.get("in_link") else _opening_tag(address) + label + Markup("</a>"))


def plugin(parser: "MarkdownIt") -> None:
    parser.add_render_rule("link_open", _link_open)
    parser.add_render_rule("link_close", _link_close)
    parser.add_render_rule("image", _image)


def resolve(html: str, scope: str | None, folder: str) -> str:
    """What names no existing file is left as its label."""
    found: dict[str, files.Entry | None] = {}

    def find(marked: str) -> files.Entry | None:
        if scope and marked not in found and len(found) < MAX_FILES:
            found[marked] = _find(scope, posixpath.join(folder, unquote(Markup(marked).unescape())).lstrip("/"))
        return found.get(marked)

    def link(match: re.Match[str]) -> str:
        entry = find(match[1])
        return f'<a href="{escape(url_for("files.index", scope=scope, path=entry.path))}"' if entry else "<a"

    def picture(match: re.Match[str]) -> str:
        entry = find(match[1])
        if not entry or entry.is_folder or not is_image(entry.path):
            return match[2]
        address = url_for("files.content", scope=scope, path=entry.path, v=entry.modified_at)
        return str(Markup('<img src="{}" alt="{}">').format(address, Markup(match[2]).unescape()))

    return MARKED_PICTURE.sub(picture, MARKED_LINK.sub(link, html))


def _find(scope: str, path: str) -> files.Entry | None:
    try:
        return files.find(Scope(g.project.id, scope), path)
    except Problem:  # it leads outside the folder, or is no usable name
        return None
