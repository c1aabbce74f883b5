"""Keeps reasoning that arrives between <think> tags out of the answer."""

import re

OPEN, CLOSE = "<think>", "</think>"
_UNQUOTED_CLOSE = re.compile(r"</think>[ \t]*(\n|$)")


def split(text: str) -> tuple[str, str]:
    """The reasoning and the answer of a whole reply."""
    if text.lstrip().startswith(OPEN):
        reasoning, _, answer = text.lstrip().removeprefix(OPEN).partition(CLOSE)
        return reasoning.strip(), answer.lstrip()
    if lacks_opening_tag(text):
        reasoning, _, answer = text.partition(CLOSE)
        return reasoning.strip(), answer.lstrip()
    return "", text


def lacks_opening_tag(text: str) -> bool:
    """Whether the opening tag was in the model's prompt template, so that only the closing one is written."""
    end = text.find(CLOSE)
    return end >= 0 and OPEN not in text[:end] and bool(_UNQUOTED_CLOSE.match(text, end))


class StreamFilter:
    """Removes reasoning from streamed text, holding back what may yet turn out to be a tag."""

    def __init__(self, starts_in_reasoning: bool) -> None:
        self._starts_in_reasoning, self._buffer, self._state = starts_in_reasoning, "", self._at_start

    def feed(self, chunk: str) -> str:
        return self._state(chunk)

    def _at_start(self, chunk: str) -> str:
        self._buffer += chunk
        start = self._buffer.lstrip()
        if self._starts_in_reasoning or start.startswith(OPEN):
            self._state = self._in_reasoning
            return self._in_reasoning("")
        if OPEN.startswith(start):
            return ""
        self._state = self._in_answer
        return self._buffer

    def _in_reasoning(self, chunk: str) -> str:
        reasoning, closed, answer = (self._buffer + chunk).partition(CLOSE)
        self._buffer = reasoning[-len(CLOSE) :]
        if not closed:
            return ""
        self._state = self._skip_space
        return self._skip_space(answer)

    def _skip_space(self, chunk: str) -> str:
        if chunk := chunk.lstrip():
            self._state = self._in_answer
        return chunk

    def _in_answer(self, chunk: str) -> str:
        return chunk
