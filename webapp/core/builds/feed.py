"""What viewers see of a build's event log: its runs alone, without secrets, reasoning or the server's paths.

All the viewers in a process share one `Feed`, so an event is projected once however many people watch.
"""

import contextlib
import threading
import time
import weakref
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import select

from webapp.core.builds import catalog, commits, runs
from webapp.core.builds.privacy import Scrubber
from webapp.core.builds.public_events import Projector, PublicEvent
from webapp.core.builds.tables import Build
from webapp.core.chats import events, live
from webapp.core.chats.event_types import Event, Kind
from webapp.core.chats.tasks import Source, Task
from webapp.infra.db import store

CACHED_ENTRIES = 2000
PAGE_EVENTS = 400


@dataclass(slots=True)
class Entry:
    """An event as viewers see it. Whoever renders it may leave the result in `rendered` for the others."""

    id: int
    shown: list[PublicEvent]
    rendered: dict[str, Any] = field(default_factory=dict)


class Feed:
    def __init__(self, build: Build) -> None:
        self._project_id, self._projector, self._lock = build.project_id, Projector(build), threading.Lock()
        self._entries: dict[int, Entry] = {}
        self._scrubber = commits.scrubber(build)

    def set_scrubber(self, scrubber: Scrubber) -> None:
        """Entries from before a secret was known may contain it, so a new scrubber empties the cache."""
        if scrubber is not self._scrubber:
            self._scrubber, self._entries = scrubber, {}

    def entries(self, batch: Sequence[Event]) -> list[Entry]:
        found = self._cached(batch)
        if len(found) < len(batch):
            with self._lock:
                found = self._compute(batch)
        return [entry for entry in found if entry.shown]

    def _cached(self, batch: Sequence[Event]) -> list[Entry]:
        return [entry for event in batch if (entry := self._entries.get(event.id))]

    def _compute(self, batch: Sequence[Event]) -> list[Entry]:
        if len(found := self._cached(batch)) == len(batch):  # another viewer did it meanwhile
            return found
        if not (build := store.find(Build, self._project_id)):
            return []
        self.set_scrubber(scrubber := commits.scrubber(build))
        known, task_ids = self._entries, {event.task_id for event in batch}
        run_ids = set(store.scalars(select(Task.id).where(Task.id.in_(task_ids), Task.source == Source.BUILD)))
        for event in batch:
            if event.id not in known:
                shown = self._projector.project(event, scrubber) if event.task_id in run_ids else []
                known[event.id] = Entry(event.id, shown)
        found = [known[event.id] for event in batch]
        while len(known) > CACHED_ENTRIES:
            del known[next(iter(known))]
        return found


_feeds: weakref.WeakValueDictionary[str, Feed] = weakref.WeakValueDictionary()


def shared_feed(build: Build) -> Feed:
    feed = _feeds.setdefault(build.project_id, Feed(build))
    feed.set_scrubber(commits.scrubber(build))
    return feed


def start_of_newest_run(build: Build) -> int:
    run = runs.find_newest(build)
    return run.first_event_id - 1 if run else 0


def follow(viewer: catalog.Viewer, after: int) -> Iterator[list[Entry]]:
    """Batches of what happens after a cursor, for as long as the viewer may watch. Empty ones are heartbeats."""
    feed, quiet_until = shared_feed(viewer.build), 0.0
    batches: Any = live.follow(viewer.build.channel.id, after, allowed=viewer.still_allowed)
    with contextlib.closing(batches):
        for entries in map(feed.entries, batches):
            # Most events show nothing, and a write to every viewer for each would delay those that do.
            if entries or time.monotonic() >= quiet_until:
                quiet_until = time.monotonic() + live.TICK_SECONDS / 2
                yield entries


def page(build: Build, before: int) -> tuple[list[Entry], int | None]:
    """The newest entries before a cursor, and the cursor of older ones if there are any."""
    found, has_older = events.page(build.channel.id, before=before, limit=PAGE_EVENTS)
    return shared_feed(build).entries(found), found[0].id if has_older else None


def plan(build: Build) -> PublicEvent | None:
    """The newest run's plan as it stands."""
    found = [event for event in events.page(build.channel.id, kinds=[Kind.PLAN])[0] if event.task_id == build.run_id]
    entries = shared_feed(build).entries(found)
    return entries[-1].shown[0] if entries else None
