"""Keeps reasoning that arrives between <think> tags out of the answer."""

import re

OPEN, CLOSE = "<think>", "</think>"
_UNQUOTED_CLOSE = re.compile(r"</think>[ \t]*(\n|$)")


def split(text: str) -> tuple[str, str]:
    """The reasoning and the answer of a whole reply."""
    if text.lstrip().startswith(OPEN):
        reasoning, _, answer = text.lstrip().removeprefix(OPEN).partition(CLOSE)
        return reasoning.strip(), answer.lstrip()
    if starts_untagged(text):
        reasoning, _, answer = text.partition(CLOSE)
        return reasoning.strip(), answer.lstrip()
    return "", text


def starts_untagged(text: str) -> bool:
    """Whether the opening tag was in the model's prompt template, so that only the closing one is written."""
    end = text.find(CLOSE)
    return end >= 0 and OPEN not in text[:end] and bool(_UNQUOTED_CLOSE.match(text, end))


class Filter:
    """Passes on the part of each piece that is surely answer."""

    def __init__(self, thinking: bool) -> None:
        self._thinking, self._held, self._step = thinking, "", self._begin

    def feed(self, piece: str) -> str:
        return self._step(piece)

    def _begin(self, piece: str) -> str:
        self._held += piece
        start = self._held.lstrip()
        if self._thinking or start.startswith(OPEN):
            self._step = self._think
            return self._think("")
        if OPEN.startswith(start):
            return ""
        self._step = self._answer
        return self._held

    def _think(self, piece: str) -> str:
        reasoning, closed, answer = (self._held + piece).partition(CLOSE)
        self._held = reasoning[-len(CLOSE) :]
        if not closed:
            return ""
        self._step = self._skip_space
        return self._skip_space(answer)

    def _skip_space(self, piece: str) -> str:
        if piece := piece.lstrip():
            self._step = self._answer
        return piece

    def _answer(self, piece: str) -> str:
        return piece
