"""What viewers see of a build's event log: its runs alone, without secrets, reasoning or the server's paths.

All the viewers in a process share one `Feed`, so an event is worked out once however many people watch.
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
from webapp.core.builds.tables import SOURCE, Build
from webapp.core.chats import events, live
from webapp.core.chats.events import Event, Kind
from webapp.core.chats.tasks import Task
from webapp.infra.db import store

REMEMBERED = 2000
PAGE_EVENTS = 400


@dataclass(slots=True)
class Entry:
    """An event as viewers see it. Whoever renders it may leave the result in `rendered` for the others."""

    id: int
    scenes: list[PublicEvent]
    rendered: dict[str, Any] = field(default_factory=dict)


class Feed:
    def __init__(self, build: Build) -> None:
        self._project_id, self._director, self._lock = build.project_id, Projector(build), threading.Lock()
        self._entries: dict[int, Entry] = {}
        self._scrubber = commits.scrubber(build)

    def use(self, scrubber: Scrubber) -> None:
        """What was worked out before a secret was known may hold it."""
        if scrubber is not self._scrubber:
            self._scrubber, self._entries = scrubber, {}

    def entries(self, batch: Sequence[Event]) -> list[Entry]:
        found = self._known(batch)
        if len(found) < len(batch):
            with self._lock:
                found = self._work_out(batch)
        return [entry for entry in found if entry.scenes]

    def _known(self, batch: Sequence[Event]) -> list[Entry]:
        return [entry for event in batch if (entry := self._entries.get(event.id))]

    def _work_out(self, batch: Sequence[Event]) -> list[Entry]:
        if len(found := self._known(batch)) == len(batch):  # another viewer did it meanwhile
            return found
        if not (build := store.get(Build, self._project_id)):
            return []
        self.use(scrubber := commits.scrubber(build))
        known, task_ids = self._entries, {event.task_id for event in batch}
        run_ids = set(store.scalars(select(Task.id).where(Task.id.in_(task_ids), Task.source == SOURCE)))
        for event in batch:
            if event.id not in known:
                scenes = self._director.scenes(event, scrubber) if event.task_id in run_ids else []
                known[event.id] = Entry(event.id, scenes)
        found = [known[event.id] for event in batch]
        while len(known) > REMEMBERED:
            del known[next(iter(known))]
        return found


_feeds: weakref.WeakValueDictionary[str, Feed] = weakref.WeakValueDictionary()


def of(build: Build) -> Feed:
    feed = _feeds.setdefault(build.project_id, Feed(build))
    feed.use(commits.scrubber(build))
    return feed


def start_of_newest_run(build: Build) -> int:
    run = runs.newest(build)
    return run.first_event_id - 1 if run else 0


def follow(viewer: catalog.Viewer, after: int) -> Iterator[list[Entry]]:
    """Batches of what happens after a cursor, for as long as the viewer may watch. Empty ones are heartbeats."""
    feed, quiet_until = of(viewer.build), 0.0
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
    return of(build).entries(found), found[0].id if has_older else None


def plan(build: Build) -> PublicEvent | None:
    """The newest run's plan as it stands."""
    found = [event for event in events.page(build.channel.id, kinds=[Kind.PLAN])[0] if event.task_id == build.run_id]
    entries = of(build).entries(found)
    return entries[-1].scenes[0] if entries else None
