"""A markdown-it plugin for footnotes. Each keeps its label and its place, so one that nothing cites still shows.

They have no ids, which two answers on a page would share. A script finds the other end within the same text.
"""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_inline import StateInline
    from markdown_it.token import Token

REFERENCE = re.compile(r"\[\^[^\s\]]{1,100}\]")
BUTTON = Markup('<sup><button data-footnote="{0}">[{0}]</button></sup>')


def _reference(state: "StateInline", silent: bool) -> bool:
    """The library's rule reads any distance for the closing bracket, which takes quadratic time."""
    from mdit_py_plugins.footnote.index import footnote_ref

    return bool(REFERENCE.match(state.src, state.pos)) and footnote_ref(state, silent)


def _button(_renderer: Any, tokens: Sequence["Token"], index: int, *_rest: Any) -> str:
    return str(BUTTON.format(tokens[index].meta["label"]))


def plugin(parser: "MarkdownIt") -> None:
    from mdit_py_plugins.footnote import footnote_plugin

    footnote_plugin(parser, inline=False, move_to_end=False)
    parser.inline.ruler.at("footnote_ref", _reference)
    parser.add_render_rule("footnote_ref", _button)
    parser.add_render_rule("footnote_reference_open", lambda *given: f'<div class="footnote">{_button(*given)}<div>')
    parser.add_render_rule("footnote_reference_close", lambda *_: "</div></div>")
