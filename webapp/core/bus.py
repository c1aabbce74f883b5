"""Redis, which only wakes workers and fans news out. Whatever it loses is read again from the database."""

import contextlib
import logging
import time
from collections.abc import Callable, Iterator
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


def packet(topic: str, news: Any) -> tuple[str, bytes]:
    return PREFIX + topic, orjson.dumps(news)


def publish(topic: str, news: Any) -> None:
    """Tell every process, once the open transaction has committed."""

    def send() -> None:
        with best_effort():
            _client.publish(*packet(topic, news))

    after_commit(send)


def listen(pattern: str, on_news: Callable[[str, bytes], object], on_connect: Callable[[], object]) -> None:
    """Hear the topics that match, for as long as this connection is the process's. News may precede `on_connect`."""
    source = _client
    while source is _client:
        with best_effort(), source.pubsub() as subscription:
            subscription.psubscribe(PREFIX + pattern)
            while source is _client:
                if not (message := subscription.get_message(timeout=30)):
                    subscription.ping()
                elif message["type"] == "pmessage":
                    on_news(message["channel"].decode().removeprefix(PREFIX), message["data"])
                elif message["type"] == "psubscribe":
                    on_connect()
        time.sleep(0.2)
