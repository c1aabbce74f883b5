"""Redis, which only wakes workers and fans news out. Whatever it loses is read again from the database."""

import contextlib
import logging
from collections.abc import Iterator
from typing import Any

import orjson
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from webapp.core.config import Settings
from webapp.core.database import after_commit

PREFIX = "crewhall:"

log = logging.getLogger(__name__)
_client: redis.Redis


def connect(settings: Settings) -> None:
    global _client
    pool = redis.BlockingConnectionPool.from_url(
        settings.redis_url or f"unix://{settings.redis_socket}",
        max_connections=200,
        socket_timeout=10,
        socket_connect_timeout=2,
        retry=Retry(NoBackoff(), 1),
    )
    _client = redis.Redis(connection_pool=pool)


def client() -> Any:
    return _client


@contextlib.contextmanager
def best_effort() -> Iterator[None]:
    try:
        yield
    except redis.RedisError as error:
        log.debug("Redis is away: %s", error)


def publish(topic: str, news: Any) -> None:
    """Tell every process, once the open transaction has committed."""

    def send() -> None:
        with best_effort():
            _client.publish(PREFIX + topic, orjson.dumps(news))

    after_commit(send)
