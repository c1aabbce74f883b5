"""Seeded text with the length and shape of chat messages. Texts differ, so that caches get no unrealistic hits."""

import itertools
import random

_COMMON = "the of and to in for with on that report invoice customer budget meeting order supplier price week team"
_SYLLABLES = [consonant + vowel for consonant in "bdklmnprst" for vowel in "aeiou"]


class Prose:
    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        vocabulary = _COMMON.split() + ["".join(rng.choices(_SYLLABLES, k=3)) for _word in range(20_000)]
        zipf = list(itertools.accumulate(1 / rank for rank in range(1, len(vocabulary) + 1)))
        self.corpus = rng.choices(vocabulary, cum_weights=zipf, k=300_000)

    def words(self, count: int) -> str:
        start = self.rng.randrange(len(self.corpus) - count)
        return " ".join(self.corpus[start : start + count])

    def question(self) -> str:
        return f"{self.words(20).capitalize()}?"

    def answer(self) -> str:
        """About 600 characters of Markdown."""
        points = "\n".join(f"- **{self.words(2)}**: {self.words(12)}." for _point in range(3))
        return f"{self.words(35).capitalize()}.\n\n{points}\n\n{self.words(20).capitalize()}."
