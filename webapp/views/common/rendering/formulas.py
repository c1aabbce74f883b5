"""A markdown-it plugin that finds TeX between dollar signs or escaped brackets, and leaves prices alone.

It only marks formulas: the browser draws them. No pattern reads past the next opening mark, which keeps time linear.
"""

import re
from typing import TYPE_CHECKING

from markupsafe import Markup

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock
    from markdown_it.rules_inline import StateInline

# A backtick ends the search, since code binds more tightly than a formula.
INLINE = {
    "\\(": re.compile(r"\\\(((?:[^\\`]|\\[^()])++)\\\)"),
    "\\[": re.compile(r"\\\[((?:[^\\`]|\\[^\[\]])++)\\\]"),
    "$$": re.compile(r"(?<!\$)\$\$((?:[^\\`$]|\\[\s\S])++)\$\$(?!\$)"),
    # Not US$5, 5$ or 5 $; and not up to the start of $10, $PATH or ${name}.
    "$": re.compile(r"(?<![A-Za-z0-9$\\])(?<!\d\s(?=\$\s))\$((?:[^\\`$\n]|\\.)++)\$(?![A-Za-z0-9${])"),
}
CLOSERS = {"$$": "$$", "\\[": "\\]"}
BLOCK_MARK = re.compile(r"\\.|\$\$|^```")
NOTATION = re.compile(r"[\\^_=+<>{]")
WORDS = re.compile(r"(?:^|\s)[A-Za-z]{2,}\b(?!\()|[\u0400-\u04ff\u3000-\u9fff\uac00-\ud7af\uff00-\uffef]")


def to_html(source: str, *, display: bool) -> str:
    tag = Markup('<span class="formula display" data-draw="display-formula" tabindex="0">{}</span>')
    return str(
        (tag if display else Markup('<span class="formula" data-draw="formula">{}</span>')).format(source.strip())
    )


def _is_formula(opener: str, source: str) -> bool:
    """Dollar signs also stand in prices and shell commands, and escaped brackets in citations."""
    if not (bare := source.strip()):
        return False
    if opener == "\\(":
        return True
    if opener == "$" and (source[0].isspace() != source[-1].isspace() or bare.endswith(("/", ":", "("))):
        return False
    if NOTATION.search(bare):
        return True
    if opener == "\\[":
        return source != bare and not WORDS.search(bare)
    if source != bare:
        return len(bare) == 1 and bare.isalpha() and bare.isascii()
    return (bare.isascii() and bare.isalpha()) or not WORDS.search(bare)


def _inline(state: "StateInline", silent: bool) -> bool:
    opener = next((mark for mark in INLINE if state.src.startswith(mark, state.pos)), None)
    match = INLINE[opener].match(state.src, state.pos, state.posMax) if opener else None
    if not (opener and match and _is_formula(opener, match[1])):
        return False
    if not silent:
        state.push("html_inline", "", 0).content = to_html(match[1], display=opener in CLOSERS)
    state.pos = match.end()
    return True


def _line(state: "StateBlock", number: int) -> str:
    return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]].rstrip()


def _block(state: "StateBlock", start: int, end: int, silent: bool) -> bool:
    """A formula on lines of its own, where a line that starts with - or = makes no list or heading."""
    opener = _line(state, start)[:2]
    if opener not in CLOSERS or state.is_code_block(start):
        return False
    if opener == "$$" and state.src.count(opener, state.bMarks[state.line], state.bMarks[start]) % 2:
        return False  # it closes a formula that began within this paragraph
    lines: list[str] = []
    for number in range(start, end):
        line = _line(state, number)[2 if number == start else 0 :]
        if number > start and ((line and state.sCount[number] < state.blkIndent) or (not line and lines[0])):
            return False
        marks = (mark for mark in BLOCK_MARK.finditer(line) if mark[0] in (opener, CLOSERS[opener], "```"))
        if mark := next(marks, None):
            source = "\n".join([*lines, line[: mark.start()]])
            is_closed = mark[0] == CLOSERS[opener] and mark.end() == len(line)
            if not (is_closed and source.strip() and (lines or _is_formula(opener, source))):
                return False
            return silent or _push(state, number + 1, f"<p>{to_html(source, display=True)}</p>")
        lines.append(line)
    if lines[0] or not all(lines[1:]):
        return False
    unfinished = Markup('<p class="pre-wrap">{}</p>').format(opener + "\n".join(lines))  # as while it streams
    return silent or _push(state, end, str(unfinished))


def _push(state: "StateBlock", next_line: int, html: str) -> bool:
    state.push("html_block", "", 0).content = html
    state.line = next_line
    return True


def plugin(parser: "MarkdownIt") -> None:
    parser.inline.ruler.before("escape", "formula", _inline)
    parser.block.ruler.before("fence", "formula", _block, {"alt": ["paragraph", "blockquote", "list"]})
