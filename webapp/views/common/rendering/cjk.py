"""A markdown-it plugin for Chinese, Japanese and Korean, whose punctuation has no space after it."""

import re
import unicodedata
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_inline import StateInline

LINK_WINDOW = 2000  # how far the end of a link is looked for
# A path may hold Han characters, as Wikipedia's do. A Japanese particle after a Latin letter is not part of it.
LINK_END = re.compile(r"[\s。、，；：！？（）【】「」『』《》〈〉〔〕“”‘…｡､]|\*\*|(?<=[A-Za-z0-9])[\u3041-\u3096]")
LATIN_HOST_BEFORE_CJK = re.compile(r"//[\w-]+(?:\.[\w-]+)+(?::\d+)?(?=[\u3041-\u9fff\uac00-\ud7af])", re.ASCII)


def _is_wide(character: str) -> bool:
    return unicodedata.east_asian_width(character) in ("W", "F", "H")


def _emphasis(state: "StateInline", silent: bool) -> bool:
    """CommonMark wants a space outside a marker that has punctuation inside. Beside a CJK character none is needed."""
    from markdown_it.rules_inline import emphasis, strikethrough

    start, known = state.pos, len(state.delimiters)
    marker = state.src[start]
    if marker not in "*~" or not (emphasis if marker == "*" else strikethrough).tokenize(state, silent):
        return False
    before = state.src[start - 1] if start else " "
    after = state.src[state.pos] if state.pos < state.posMax else " "
    if _is_wide(before) or _is_wide(after):
        for delimiter in state.delimiters[known:]:
            delimiter.open, delimiter.close = not after.isspace(), not before.isspace()
    return True


def plugin(parser: "MarkdownIt") -> None:
    from linkify_it import LinkifyIt

    class Linkifier(LinkifyIt):
        def test_schema_at(self, text: str, name: str, position: int) -> int:
            """The length of the link whose scheme ends at `position`. Every kind of match asks this method."""
            if host := LATIN_HOST_BEFORE_CJK.match(text, position, position + LINK_WINDOW):
                text = text[: host.end()]
            elif end := LINK_END.search(text, position, position + LINK_WINDOW):
                text = text[: end.start()]
            return super().test_schema_at(text, name, position)

    parser.linkify = Linkifier()
    parser.inline.ruler.before("strikethrough", "cjk_emphasis", _emphasis)
