"""Redis, which only wakes workers and fans news out. Whatever it loses is read again from the database."""

import atexit
import contextlib
import functools
import logging
import queue
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

import orjson
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from webapp.infra.db import database
from webapp.infra.process.config import Settings

PREFIX = "crewhall:"
_UNREAD_REPLIES = 100
_BACKLOG = 50_000  # commands, while Redis is frozen

Command = tuple[Any, ...]

log = logging.getLogger(__name__)


class _Outbox:
    """Commands whose replies nobody needs. No sender waits: what gathers while they run leaves in one write."""

    def __init__(self) -> None:
        self.connection: Any = None
        self.waiting: list[Command] = []
        self.unread = 0
        self.lock = threading.Lock()
        self.bell: Any = queue.SimpleQueue()
        threading.Thread(target=self._serve, daemon=True).start()
        atexit.register(self.flush)

    def add(self, commands: tuple[Command, ...]) -> None:
        if len(self.waiting) < _BACKLOG:
            self.waiting += commands
            if self.bell.empty():
                self.bell.put(None)

    def _serve(self) -> None:
        while True:
            self.bell.get()
            self.flush()

    def flush(self) -> None:
        with self.lock:
            commands = self.waiting[:]
            del self.waiting[: len(commands)]
            for _attempt in range(2 if commands else 0):  # the first may find that Redis has restarted
                with best_effort():
                    self._write(commands)
                    return
                self.connection.disconnect()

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
_outbox: _Outbox | None = None


def connect(settings: Settings) -> None:
    global _client, _outbox
    pool = redis.BlockingConnectionPool.from_url(
        settings.redis_url or f"unix://{settings.redis_socket}",
        max_connections=200,
        socket_timeout=10,
        socket_connect_timeout=2,
        retry=Retry(NoBackoff(), 1),
    )
    _client, _outbox = redis.Redis(connection_pool=pool), _outbox or _Outbox()
    _outbox.flush()
    _outbox.connection = pool.connection_class(**pool.connection_kwargs)


def client() -> Any:
    return _client


@contextlib.contextmanager
def best_effort() -> Iterator[None]:
    try:
        yield
    except redis.RedisError as error:
        log.debug("Redis is away: %s", error)


def send(*commands: Command) -> None:
    """Send commands without waiting for Redis, once the open transaction has committed."""
    assert _outbox
    database.after_commit(functools.partial(_outbox.add, commands))


def flush() -> None:
    """Return when all that was sent has left this process."""
    assert _outbox
    _outbox.flush()


def publish_command(topic: str, news: Any) -> Command:
    return "PUBLISH", PREFIX + topic, orjson.dumps(news)


def publish(topic: str, news: Any) -> None:
    send(publish_command(topic, news))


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
