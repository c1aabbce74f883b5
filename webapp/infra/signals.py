"""Lets a lower package tell higher ones that something happened, without importing them."""

import logging
from collections.abc import Callable
from typing import Generic, ParamSpec

from webapp.infra.db import database, outages

Arguments = ParamSpec("Arguments")
log = logging.getLogger(__name__)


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


class IsolatedSignal(Signal[Arguments]):
    """For news that must stand whatever its receivers do. One that raises is logged, and only its writes are undone."""

    def send(self, *arguments: Arguments.args, **keywords: Arguments.kwargs) -> None:
        def attempt(*receivers: Callable[Arguments, object]) -> Exception | None:
            try:
                with database.savepoint():
                    for receiver in receivers:
                        receiver(*arguments, **keywords)
            except Exception as error:
                if outages.explain(error):
                    raise
                return error
            return None

        # A savepoint costs a round trip, so receivers get one each only after a failure.
        if attempt(*self._receivers):
            for receiver in self._receivers:
                if error := attempt(receiver):
                    log.error("The receiver %s failed", receiver.__qualname__, exc_info=error)
