"""Seeded text of the length and shape that chats hold. No two pieces are alike, so no cache is flattered."""

import itertools
import random

_COMMON = "the of and to in for with on that report invoice customer budget meeting order supplier price week team"
_SYLLABLES = [consonant + vowel for consonant in "bdklmnprst" for vowel in "aeiou"]


class Prose:
    def __init__(self, chance: random.Random) -> None:
        self.chance = chance
        vocabulary = _COMMON.split() + ["".join(chance.choices(_SYLLABLES, k=3)) for _word in range(20_000)]
        zipf = list(itertools.accumulate(1 / rank for rank in range(1, len(vocabulary) + 1)))
        self.supply = chance.choices(vocabulary, cum_weights=zipf, k=300_000)

    def words(self, count: int) -> str:
        start = self.chance.randrange(len(self.supply) - count)
        return " ".join(self.supply[start : start + count])

    def question(self) -> str:
        return f"{self.words(20).capitalize()}?"

    def answer(self) -> str:
        """About 600 characters of Markdown."""
        points = "\n".join(f"- **{self.words(2)}**: {self.words(12)}." for _point in range(3))
        return f"{self.words(35).capitalize()}.\n\n{points}\n\n{self.words(20).capitalize()}."
