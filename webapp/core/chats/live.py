"""Following a channel as it happens. A process has one Redis subscription, which all its streams share."""

import contextlib
import queue
import threading
import time
from collections.abc import Callable, Generator, Iterator
from typing import Any

import orjson

from webapp.core.chats import deltas, events
from webapp.core.chats.deltas import Delta
from webapp.core.chats.event_types import Event
from webapp.infra.redis import bus

TICK_SECONDS = 15.0
BACKLOG = 1000  # a slower reader loses messages, and then reads the log
_BATCH = 500

Item = Event | Delta


class _Hub:
    def __init__(self) -> None:
        self.client = bus.client()
        self.queues: dict[str, set[Any]] = {}
        threading.Thread(target=bus.listen, args=("*", self._deliver, self._wake_all), daemon=True).start()

    def _deliver(self, topic: str, packet: bytes) -> None:
        if queues := self.queues.get(topic):
            message = orjson.loads(packet)
            if "events" in message:
                message["events"] = [Event(*event) for event in message["events"]]
            for subscriber in tuple(queues):
                if subscriber.qsize() < BACKLOG:
                    subscriber.put(message)
        elif topic == "access":
            self._wake_all()

    def _wake_all(self) -> None:
        """None tells a stream to check its reader's access, and to read the log."""
        for queues in tuple(self.queues.values()):
            for subscriber in tuple(queues):
                subscriber.put(None)


_hub: _Hub | None = None


@contextlib.contextmanager
def _subscribed(topic: str) -> Iterator[Any]:
    global _hub
    if _hub is None or _hub.client is not bus.client():
        _hub = _Hub()
    queues = _hub.queues
    subscriber: Any = queue.SimpleQueue()
    queues.setdefault(topic, set()).add(subscriber)
    try:
        yield subscriber
    finally:
        queues[topic].discard(subscriber)
        if not queues[topic]:
            del queues[topic]


class _Follower:
    def __init__(self, channel_id: str, after: int, with_deltas: bool) -> None:
        self.channel_id, self.cursor = channel_id, after
        self.deltas = deltas.Reader(channel_id, after) if with_deltas else None

    def read_log(self) -> Iterator[list[Item]]:
        while len(found := events.since(self.channel_id, self.cursor, _BATCH)) == _BATCH:
            yield self._accept(found)
        yield [*self._accept(found), *(self.deltas.catch_up() if self.deltas else ())]

    def missed_before(self, message: dict[str, Any]) -> bool:
        return message.get("after", message.get("call", 0)) > self.cursor

    def read_message(self, message: dict[str, Any]) -> list[Item]:
        if "events" in message:
            return self._accept(message["events"])
        return [*self.deltas.on_published(message["call"], message["offset"], message["text"])] if self.deltas else []

    def _accept(self, stored: list[Event]) -> list[Item]:
        items: list[Item] = []
        for event in stored:
            if event.id > self.cursor:
                self.cursor = event.id
                items += self.deltas.before(event) if self.deltas else ()
                items.append(event)
        return items


def follow(
    channel_id: str,
    after: int,
    *,
    with_deltas: bool = False,
    allowed: Callable[[], bool] = lambda: True,
    tick: float = TICK_SECONDS,
) -> Generator[list[Item], None, None]:
    """Every event after a cursor, once and in order, in batches. Close the iterator to leave.

    The first batch comes at once, and an empty one at least every `tick` seconds. It ends when `allowed` says no,
    which is asked at each tick and whenever someone publishes on the topic `access`.
    """
    with _subscribed(events.topic(channel_id)) as subscriber:
        follower = _Follower(channel_id, after, with_deltas)
        yield from follower.read_log()
        checked_at = yielded_at = time.monotonic()
        while True:
            # Messages that this reader skips, such as words that it did not ask for, must not put off the tick.
            waiting = _take_all(subscriber, yielded_at + tick - time.monotonic())
            if None in waiting or time.monotonic() - checked_at > tick:
                checked_at = time.monotonic()
                if not allowed():
                    return
            items: list[Item] = []
            for message in waiting:
                if message is None or follower.missed_before(message):
                    for batch in follower.read_log():
                        yield items + batch
                        items, yielded_at = [], time.monotonic()
                if message:
                    items += follower.read_message(message)
            if items:
                yield items
                yielded_at = time.monotonic()


def _take_all(subscriber: Any, seconds: float) -> list[Any]:
    """Every message that waits, or once the time is up, None."""
    with contextlib.suppress(queue.Empty):
        if seconds > 0:
            return [subscriber.get(timeout=seconds), *(subscriber.get_nowait() for _index in range(subscriber.qsize()))]
    return [None]
