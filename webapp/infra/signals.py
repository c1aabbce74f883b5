"""Lets a lower package tell higher ones that something happened, without importing them."""

from collections.abc import Callable
from typing import Generic, ParamSpec

Arguments = ParamSpec("Arguments")


class Signal(Generic[Arguments]):
    """Unlike blinker's, it calls its receivers in a fixed order, and mypy checks their arguments."""

    def __init__(self) -> None:
        self._receivers: tuple[Callable[Arguments, object], ...] = ()

    def connect(self, *receivers: Callable[Arguments, object]) -> None:
        """Replaces any earlier receivers."""
        self._receivers = receivers

    def send(self, *arguments: Arguments.args, **keywords: Arguments.kwargs) -> None:
        for receiver in self._receivers:
            receiver(*arguments, **keywords)
