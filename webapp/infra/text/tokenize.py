"""Text as terms. Neither database can split Chinese or Japanese, so this does the splitting for both."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

MAX_TEXT = 100_000  # characters of one message: PostgreSQL holds 1 MB of terms for a row
MAX_TERM = 40
MAX_WORDS = 10
SHORTEST_PREFIX = 3
LEAD, SNIPPET = 40, 220

# Thai, kana, Han and Hangul, where a space does not end each word.
_UNSPACED = "\u0e01-\u0e4e\u3005-\u3007\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7a3\U00020000-\U000323af"
_LETTER = rf"[^\W_{_UNSPACED}]"
_WORD = re.compile(rf"([{_UNSPACED}]+)|({_LETTER}+)")
_ACCENTS = re.compile("[\u0300-\u036f]")


class Term(NamedTuple):
    text: str
    is_prefix: bool = False


class Fragment(NamedTuple):
    text: str
    is_match: bool = False


def fold(text: str) -> str:
    """Without the differences of case, accents and width."""
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold()))


def terms_of(text: str) -> set[str]:
    """Each word, and in unspaced writing each character and each pair of neighbours."""
    terms: set[str] = set()
    for run, word in set(_WORD.findall(fold(text)[:MAX_TEXT])):
        terms.update((*run, *_pairs(run)) if run else (word[:MAX_TERM],))
    return terms


def _pairs(run: str) -> Iterator[str]:
    return map(str.__add__, run, run[1:])


class SearchQuery:
    """What a person typed. A message must hold every word; a longer word may also be the start of one."""

    def __init__(self, typed: str) -> None:
        self.terms: list[Term] = []
        self._patterns: list[re.Pattern[str]] = []
        for run, word in list(dict.fromkeys(_WORD.findall(fold(typed))))[:MAX_WORDS]:
            is_prefix = len(word) >= SHORTEST_PREFIX
            self.terms += map(Term, [*_pairs(run[:MAX_TERM])] or [run]) if run else [Term(word[:MAX_TERM], is_prefix)]
            ending = "" if is_prefix else f"(?!{_LETTER})"
            self._patterns.append(re.compile(run or f"(?<!{_LETTER}){word}{ending}"))

    def snippet(self, text: str) -> list[Fragment] | None:
        """The text around the first match. None if there is none: the index knows pairs, but not their order."""
        folded = fold(text)
        found = [pattern.search(folded) for pattern in self._patterns]
        if not all(found):
            return None
        start = max(_unfolded(text, min(match.start() for match in found if match)) - LEAD, 0)
        pieces = [Fragment("…")] if start else []
        pieces += self._marked(text[start : start + SNIPPET])
        return [*pieces, Fragment("…")] if len(text) > start + SNIPPET else pieces

    def _marked(self, text: str) -> Iterator[Fragment]:
        folded, done = fold(text), 0
        for first, last in sorted(match.span() for pattern in self._patterns for match in pattern.finditer(folded)):
            start, end = max(_unfolded(text, first), done), _unfolded(text, last)
            if end > start:
                yield from (Fragment(text[done:start]), Fragment(text[start:end], is_match=True))
                done = end
        yield Fragment(text[done:])


def _unfolded(text: str, offset: int) -> int:
    """Where an offset into the folded text lies in the text itself, since folding can change its length."""
    return bisect_right(range(len(text) + 1), offset, key=lambda length: len(fold(text[:length]))) - 1
