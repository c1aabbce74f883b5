"""Markdown and code from people and models, as HTML that can run nothing and reaches no other host."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from flask import Flask, get_template_attribute
from markupsafe import Markup, escape

from webapp.infra.process import threads
from webapp.infra.text.i18n import translate
from webapp.views.common.rendering import cjk, file_links, footnotes, formulas

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_inline import StateInline
    from markdown_it.token import Token

QUICK_LENGTH = 3000  # longer text is parsed in a thread, so that it holds up no other request
MARKDOWN_LIMIT = 50_000  # longer text is shown as it was written
HIGHLIGHT_LIMIT = 10_000
# Lexers are regular expressions, and some of the rarer ones can be made to run for minutes.
LANGUAGES = {
    *("bash", "c", "cpp", "css", "diff", "go", "html", "ini", "java", "javascript", "js", "json", "py", "python"),
    *("rust", "sh", "shell", "sql", "toml", "ts", "typescript", "xml", "yaml", "yml"),
}
TAGS = {
    *("a", "blockquote", "br", "code", "div", "em", "h1", "h2", "h3", "h4", "h5", "h6", "hr", "li", "ol", "p"),
    *("pre", "s", "span", "strong", "table", "tbody", "td", "th", "thead", "tr", "ul"),
    *("button", "input", "label", "sup"),
}
ATTRIBUTES = {
    "a": {"href", "data-file"},
    "button": {"data-footnote"},
    "input": {"checked"},
    "li": {"class"},
    "ol": {"start"},
    "p": {"class"},
    "span": {"class", "tabindex", "data-draw", "data-picture"},
    "div": {"class", "tabindex", "data-draw"},
    "td": {"class"},
    "th": {"class"},
}
FORCED_ATTRIBUTES = {
    "a": {"target": "_blank"},
    "button": {"type": "button"},
    "input": {"type": "checkbox", "disabled": ""},
}
LINE_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)
ALIGNED = {"text-align:right": "number", "text-align:center": "center"}


def highlight(code: str, language: str | None = None) -> Markup:
    if not language or language.lower() not in LANGUAGES or len(code) > HIGHLIGHT_LIMIT:
        return escape(code)
    import pygments
    from pygments.formatters.html import HtmlFormatter
    from pygments.lexers import get_lexer_by_name

    html = pygments.highlight(code, get_lexer_by_name(language, stripnl=False), HtmlFormatter(nowrap=True))
    return Markup(html if code.endswith("\n") else html.removesuffix("\n"))


def _code_block(_renderer: Any, tokens: Sequence["Token"], index: int, *_rest: Any) -> str:
    token = tokens[index]
    source, language = token.content.removesuffix("\n"), token.info.strip().partition(" ")[0].lower()
    if language == "math" and _is_closed(token):
        return f"<p>{formulas.to_html(source, display=True)}</p>"
    draw = ' data-draw="diagram"' if language == "mermaid" and _is_closed(token) else ""
    return f'<div class="code"{draw}><pre><code>{highlight(source, language)}</code></pre></div>'


def _is_closed(fence: "Token") -> bool:
    """A block that is still being written has no closing line, and is not drawn yet."""
    first, after_last = fence.map or (0, 0)
    return after_last - first == fence.content.removesuffix("\n").count("\n") + 3


def _line_break(state: "StateInline", silent: bool) -> bool:
    """The one HTML tag that is obeyed, since a table's cell has no other way to break a line."""
    if not (tag := LINE_BREAK.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("hardbreak", "br", 0)
    state.pos = tag.end()
    return True


def _cell(_renderer: Any, tokens: Sequence["Token"], index: int, *_rest: Any) -> str:
    """A column's alignment becomes a class, since pages allow no inline style."""
    token = tokens[index]
    aligned = ALIGNED.get(str(token.attrGet("style")))
    return f'<{token.tag} class="{aligned}">' if aligned else f"<{token.tag}>"


def _new_parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt
    from mdit_py_plugins.tasklists import tasklists_plugin

    parser = MarkdownIt("commonmark", {"html": False, "breaks": True, "linkify": True})
    parser.enable(["table", "strikethrough", "linkify"])
    parser.use(cjk.plugin).use(file_links.plugin).use(footnotes.plugin).use(formulas.plugin)
    parser.use(tasklists_plugin, label=True)
    parser.inline.ruler.push("line_break", _line_break)
    parser.linkify.set({"fuzzy_link": False, "fuzzy_email": False})  # type: ignore[union-attr]  # notes.md is no site
    parser.add_render_rule("fence", _code_block)
    parser.add_render_rule("code_block", _code_block)
    parser.add_render_rule("th_open", _cell)
    parser.add_render_rule("td_open", _cell)
    parser.add_render_rule("table_open", lambda *_: '<div class="table" tabindex="0"><table>')
    parser.add_render_rule("table_close", lambda *_: "</table></div>")
    return parser


_shared_parser = cache(_new_parser)


@lru_cache(maxsize=32)  # everyone who watches a chat asks for the same text
def _to_html(text: str) -> str:
    import nh3

    # A parser keeps state, so a thread gets one of its own.
    html = _shared_parser().render(text) if len(text) <= QUICK_LENGTH else threads.run(_new_parser().render, text)
    return nh3.clean(
        html,
        tags=TAGS,
        attributes=ATTRIBUTES,
        url_relative="deny",
        url_schemes={"http", "https", "mailto"},
        set_tag_attribute_values=FORCED_ATTRIBUTES,
    )


def markdown(text: str | None, scope: str | None = None, folder: str = "") -> Markup:
    """`scope` names a working folder that the reader may see. Relative links start from `folder` within it."""
    text = translate(text or "")
    if len(text) > MARKDOWN_LIMIT:
        return Markup('<div class="prose pre-wrap">{}</div>').format(text)
    html = file_links.resolve(_to_html(text), scope, folder)
    if "</pre>" in html:
        html = html.replace("</pre>", f"</pre>{get_template_attribute('ui/content.html', 'copy_code')()}")
    return Markup('<div class="prose" hx-ignore>{}</div>').format(Markup(html))


def init_app(app: Flask) -> None:
    app.jinja_env.filters.update(markdown=markdown, highlight=highlight)
