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
from webapp.core.chats.events import Event
from webapp.infra.redis import bus

TICK_SECONDS = 15.0
BACKLOG = 1000  # a slower reader loses news, and then reads the log
_BATCH = 500

Item = Event | Delta


class _Hub:
    def __init__(self) -> None:
        self.client = bus.client()
        self.inboxes: dict[str, set[Any]] = {}
        threading.Thread(target=bus.listen, args=("*", self._deliver, self._nudge_all), daemon=True).start()

    def _deliver(self, topic: str, packet: bytes) -> None:
        if inboxes := self.inboxes.get(topic):
            news = orjson.loads(packet)
            if "events" in news:
                news["events"] = list(map(Event._make, news["events"]))
            for inbox in tuple(inboxes):
                if inbox.qsize() < BACKLOG:
                    inbox.put(news)
        elif topic == "access":
            self._nudge_all()

    def _nudge_all(self) -> None:
        for inboxes in tuple(self.inboxes.values()):
            for inbox in tuple(inboxes):
                inbox.put(None)


_hub: _Hub | None = None


@contextlib.contextmanager
def _subscribed(topic: str) -> Iterator[Any]:
    global _hub
    if _hub is None or _hub.client is not bus.client():
        _hub = _Hub()
    inboxes = _hub.inboxes
    inbox: Any = queue.SimpleQueue()
    inboxes.setdefault(topic, set()).add(inbox)
    try:
        yield inbox
    finally:
        inboxes[topic].discard(inbox)
        if not inboxes[topic]:
            del inboxes[topic]


class _Follower:
    def __init__(self, channel_id: str, after: int, with_deltas: bool) -> None:
        self.channel_id, self.cursor = channel_id, after
        self.deltas = deltas.Reader(channel_id, after) if with_deltas else None

    def read_log(self) -> Iterator[list[Item]]:
        while len(found := events.since(self.channel_id, self.cursor, _BATCH)) == _BATCH:
            yield self._accept(found)
        yield [*self._accept(found), *(self.deltas.catch_up() if self.deltas else ())]

    def missed_before(self, news: dict[str, Any]) -> bool:
        return news.get("after", news.get("call", 0)) > self.cursor

    def read_news(self, news: dict[str, Any]) -> list[Item]:
        if "events" in news:
            return self._accept(news["events"])
        return [*self.deltas.on_words(news["call"], news["offset"], news["text"])] if self.deltas else []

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
    with _subscribed(events.topic(channel_id)) as inbox:
        follower, checked_at = _Follower(channel_id, after, with_deltas), time.monotonic()
        yield from follower.read_log()
        while True:
            try:
                waiting = [inbox.get(timeout=tick), *(inbox.get_nowait() for _news in range(inbox.qsize()))]
            except queue.Empty:
                waiting = [None]
            if None in waiting or time.monotonic() - checked_at > tick:
                checked_at = time.monotonic()
                if not allowed():
                    return
            items: list[Item] = []
            for news in waiting:
                if news is None or follower.missed_before(news):
                    for batch in follower.read_log():
                        yield items + batch
                        items = []
                if news:
                    items += follower.read_news(news)
            if items:
                yield items
