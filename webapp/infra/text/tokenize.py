"""Splits text into search terms. Neither database can tokenize Chinese or Japanese, so both use this module."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

MAX_TEXT = 100_000  # characters of one message: PostgreSQL holds 1 MB of terms for a row
MAX_TERM = 40
MAX_WORDS = 10
MIN_PREFIX_LENGTH = 3
SNIPPET_LEAD, SNIPPET_LENGTH = 40, 220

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
    """Remove differences of case, accents and character width."""
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold()))


def terms_of(text: str) -> set[str]:
    """Return each word and, for scripts written without spaces, each character and bigram."""
    terms: set[str] = set()
    for run, word in set(_WORD.findall(fold(text)[:MAX_TEXT])):
        terms.update((*run, *_bigrams(run)) if run else (word[:MAX_TERM],))
    return terms


def _bigrams(run: str) -> Iterator[str]:
    return map(str.__add__, run, run[1:])


class SearchQuery:
    """A parsed query. A message must contain every word; longer words also match as prefixes."""

    def __init__(self, query: str) -> None:
        self.terms: list[Term] = []
        self._patterns: list[re.Pattern[str]] = []
        for run, word in list(dict.fromkeys(_WORD.findall(fold(query))))[:MAX_WORDS]:
            is_prefix = len(word) >= MIN_PREFIX_LENGTH
            self.terms += map(Term, [*_bigrams(run[:MAX_TERM])] or [run]) if run else [Term(word[:MAX_TERM], is_prefix)]
            ending = "" if is_prefix else f"(?!{_LETTER})"
            self._patterns.append(re.compile(run or f"(?<!{_LETTER}){word}{ending}"))

    def snippet(self, text: str) -> list[Fragment] | None:
        """Return the text around the first match.

        Returns None for a false positive of the index, which stores bigrams but not their order.
        """
        folded = fold(text)
        found = [pattern.search(folded) for pattern in self._patterns]
        if not all(found):
            return None
        start = max(_original_offset(text, min(match.start() for match in found if match)) - SNIPPET_LEAD, 0)
        pieces = [Fragment("…")] if start else []
        pieces += self._highlight(text[start : start + SNIPPET_LENGTH])
        return [*pieces, Fragment("…")] if len(text) > start + SNIPPET_LENGTH else pieces

    def _highlight(self, text: str) -> Iterator[Fragment]:
        folded, done = fold(text), 0
        for first, last in sorted(match.span() for pattern in self._patterns for match in pattern.finditer(folded)):
            start, end = max(_original_offset(text, first), done), _original_offset(text, last)
            if end > start:
                yield from (Fragment(text[done:start]), Fragment(text[start:end], is_match=True))
                done = end
        yield Fragment(text[done:])


def _original_offset(text: str, offset: int) -> int:
    """Map an offset in the folded text back to the original text, since folding can change its length."""
    return bisect_right(range(len(text) + 1), offset, key=lambda length: len(fold(text[:length]))) - 1
