"""Rate limits shared by all processes. While Redis is unavailable, each process counts in its own memory."""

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
    """A fixed-window rate limit, as in `Throttle("key-exchange", attempts=10, seconds=60).hit(address)`."""

    name: str
    attempts: int
    seconds: int

    def hit(self, subject: str) -> None:
        """Count one attempt, and raise `TooMany` if it is one too many."""
        if _with_storage(lambda counters: counters.incr(self._key(subject), self.seconds)) > self.attempts:
            raise TooMany(_("Too many attempts. Wait %(seconds)s seconds and try again.", seconds=self.seconds))

    def forget(self, subject: str) -> None:
        _with_storage(lambda counters: counters.clear(self._key(subject)))

    def _key(self, subject: str) -> str:
        return f"{self.name}:{random_tokens.digest(subject)}"


def _with_storage(operation: Callable[[Any], Any]) -> Any:
    with bus.best_effort():
        return operation(_redis_storage(bus.client()))
    return operation(_memory_storage())


@functools.cache
def _memory_storage() -> Any:
    from limits.storage import MemoryStorage

    return MemoryStorage()


@functools.lru_cache(maxsize=1)
def _redis_storage(client: Any) -> Any:
    from limits.storage import RedisStorage

    return RedisStorage("redis://", connection_pool=client.connection_pool, key_prefix=f"{bus.PREFIX}throttle")
