"""The Redis connection and pub/sub.

Redis only wakes workers and broadcasts messages. Anything that it loses is read again from the database.
"""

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
_MAX_UNREAD_REPLIES = 100
_MAX_PENDING_COMMANDS = 50_000  # further commands are dropped while Redis is unresponsive

Command = tuple[Any, ...]

log = logging.getLogger(__name__)


class _SendBuffer:
    """Buffers fire-and-forget commands. A background thread sends them in batches, so no caller blocks."""

    def __init__(self) -> None:
        self.connection: Any = None
        self.pending: list[Command] = []
        self.unread_replies = 0
        self.lock = threading.Lock()
        self.wakeups: Any = queue.SimpleQueue()
        threading.Thread(target=self._send_loop, daemon=True).start()
        atexit.register(self.flush)

    def add(self, commands: tuple[Command, ...]) -> None:
        if len(self.pending) < _MAX_PENDING_COMMANDS:
            self.pending += commands
            if self.wakeups.empty():
                self.wakeups.put(None)

    def _send_loop(self) -> None:
        while True:
            self.wakeups.get()
            self.flush()

    def flush(self) -> None:
        with self.lock:
            commands = self.pending[:]
            del self.pending[: len(commands)]
            for _attempt in range(2 if commands else 0):  # the first attempt fails if Redis has restarted
                with best_effort():
                    self._write(commands)
                    return
                self.connection.disconnect()

    def _write(self, commands: list[Command]) -> None:
        if not self.connection.is_connected:
            self.unread_replies = 0
        if self.unread_replies >= _MAX_UNREAD_REPLIES:
            while self.unread_replies:
                self.unread_replies -= 1
                self.connection.read_response()
        self.connection.send_packed_command(self.connection.pack_commands(commands), check_health=False)
        self.unread_replies += len(commands)


_client: redis.Redis
_send_buffer: _SendBuffer | None = None


def connect(settings: Settings) -> None:
    global _client, _send_buffer
    pool = redis.BlockingConnectionPool.from_url(
        settings.redis_url or f"unix://{settings.redis_socket}",
        max_connections=200,
        socket_timeout=10,
        socket_connect_timeout=2,
        retry=Retry(NoBackoff(), 1),
    )
    _client, _send_buffer = redis.Redis(connection_pool=pool), _send_buffer or _SendBuffer()
    _send_buffer.flush()
    _send_buffer.connection = pool.connection_class(**pool.connection_kwargs)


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
    assert _send_buffer
    database.after_commit(functools.partial(_send_buffer.add, commands))


def flush() -> None:
    """Block until every buffered command has been written to Redis."""
    assert _send_buffer
    _send_buffer.flush()


def publish_command(topic: str, message: Any) -> Command:
    return "PUBLISH", PREFIX + topic, orjson.dumps(message)


def publish(topic: str, message: Any) -> None:
    send(publish_command(topic, message))


def listen(pattern: str, on_message: Callable[[str, bytes], object], on_connect: Callable[[], object]) -> None:
    """Subscribe to the matching topics until `connect` replaces the client.

    Messages that are published while disconnected are lost, so `on_connect` is called after every (re)subscription.
    """
    source = _client
    while source is _client:
        with best_effort(), source.pubsub() as subscription:
            subscription.psubscribe(PREFIX + pattern)
            while source is _client:
                if not (message := subscription.get_message(timeout=30)):
                    subscription.ping()
                elif message["type"] == "pmessage":
                    on_message(message["channel"].decode().removeprefix(PREFIX), message["data"])
                elif message["type"] == "psubscribe":
                    on_connect()
        time.sleep(0.2)
