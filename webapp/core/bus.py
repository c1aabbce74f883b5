"""Redis, which only wakes workers and fans news out. Whatever it loses is read again from the database."""

import contextlib
import logging
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

import orjson
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from webapp.core import database
from webapp.core.config import Settings

PREFIX = "crewhall:"
_UNREAD_REPLIES = 100

Command = tuple[Any, ...]

log = logging.getLogger(__name__)


class _Outbox:
    """One connection for commands whose replies nobody needs. They leave in order, and no sender waits for Redis."""

    def __init__(self, pool: redis.ConnectionPool) -> None:
        self.connection: Any = pool.connection_class(**pool.connection_kwargs | {"socket_timeout": 2})
        self.lock, self.unread, self.resting_until = threading.Lock(), 0, 0.0

    def send(self, commands: list[Command]) -> None:
        with self.lock:
            for _attempt in range(2):  # the first may find that Redis has restarted
                if time.monotonic() < self.resting_until:
                    return
                try:
                    self._write(commands)
                    return
                except redis.RedisError as error:
                    log.debug("Redis is away: %s", error)
                    self.connection.disconnect()
                    if isinstance(error, redis.TimeoutError):  # or each sender in turn would wait as long
                        self.resting_until = time.monotonic() + 2

    def _write(self, commands: list[Command]) -> None:
        if not self.connection.is_connected:
            self.unread = 0
        if self.unread >= _UNREAD_REPLIES:
            while self.unread:
                self.unread -= 1
                self.connection.read_response()
        self.connection.send_packed_command(self.connection.pack_commands(commands), check_health=False)
        self.unread += len(commands)


_client: redis.Redis
_outbox: _Outbox


def connect(settings: Settings) -> None:
    global _client, _outbox
    pool = redis.BlockingConnectionPool.from_url(
        settings.redis_url or f"unix://{settings.redis_socket}",
        max_connections=200,
        socket_timeout=10,
        socket_connect_timeout=2,
        retry=Retry(NoBackoff(), 1),
    )
    _client, _outbox = redis.Redis(connection_pool=pool), _Outbox(pool)


def client() -> Any:
    return _client


@contextlib.contextmanager
def best_effort() -> Iterator[None]:
    try:
        yield
    except redis.RedisError as error:
        log.debug("Redis is away: %s", error)


def send(*commands: Command) -> None:
    """Send commands without waiting for replies: now, or in one write once the open transaction has committed."""
    if not (opened := database.current.get()):
        _outbox.send([*commands])
        return
    if not opened.outgoing:
        opened.after_commit.append(lambda: _outbox.send(opened.outgoing))
    opened.outgoing += commands


def announcement(topic: str, news: Any) -> Command:
    return "PUBLISH", PREFIX + topic, orjson.dumps(news)


def publish(topic: str, news: Any) -> None:
    send(announcement(topic, news))


def listen(pattern: str, on_news: Callable[[str, bytes], object], on_connect: Callable[[], object]) -> None:
    """Hear the topics that match, for as long as this client is the process's. News before `on_connect` is lost."""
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
