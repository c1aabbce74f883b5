"""Limits on how often something may be tried, shared by every process. While Redis is away, each counts alone."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from webapp.infra import random_tokens
from webapp.infra.errors import TooMany
from webapp.infra.redis import bus
from webapp.infra.text.i18n import _


@dataclass(frozen=True)
class Throttle:
    """`Throttle("key-exchange", attempts=10, seconds=60).hit(address)`."""

    name: str
    attempts: int
    seconds: int

    def hit(self, who: str) -> None:
        """Count one attempt, and raise `TooMany` if it is one too many."""
        if _tell(lambda counters: counters.incr(self._key(who), self.seconds)) > self.attempts:
            raise TooMany(_("Too many attempts. Wait %(seconds)s seconds and try again.", seconds=self.seconds))

    def forget(self, who: str) -> None:
        _tell(lambda counters: counters.clear(self._key(who)))

    def _key(self, who: str) -> str:
        return f"{self.name}:{random_tokens.digest(who)}"


def _tell(change: Callable[[Any], Any]) -> Any:
    with bus.best_effort():
        return change(_shared(bus.client()))
    return change(_own())


@functools.cache
def _own() -> Any:
    from limits.storage import MemoryStorage

    return MemoryStorage()


@functools.lru_cache(maxsize=1)
def _shared(client: Any) -> Any:
    from limits.storage import RedisStorage

    return RedisStorage("redis://", connection_pool=client.connection_pool, key_prefix=f"{bus.PREFIX}throttle")
