"""A task at work. All that a run knows is in its events, so any worker can continue it from the last step."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from gevent.event import Event as Flag

from jobs.engine import hooks
from jobs.tools.base import Context
from webapp.core.accounts import projects
from webapp.core.agents import roster
from webapp.core.agents.profile import Teammate
from webapp.core.chats import events, plans, tasks
from webapp.core.chats.events import Event, Kind
from webapp.core.chats.leases import Claim
from webapp.core.files.scopes import Scope
from webapp.infra.db import store

draining = Flag()  # the worker is shutting down


class Paused(BaseException):
    """The run stops here for now: it waits for a person, or for the next worker."""


class Journal:
    """A task's events. New ones gather until `commit`, which comes before anything slow or anything outward."""

    def __init__(self, claim: Claim) -> None:
        self.token, self.task = claim
        self.events = events.all_of_task(self.task.id)
        self.leaving = False
        self._stored = len(self.events)
        self._writes: list[Callable[[], object]] = []

    def add(self, event: Event) -> Event:
        self.events.append(event)
        return event

    def also(self, write: Callable[[], object]) -> None:
        """Change other rows in the same transaction as the gathered events."""
        self._writes.append(write)

    def commit(self, *, durable: bool = False) -> None:
        def append(drafts: list[Event]) -> None:
            self.events[self._stored :] = events.append(self.task.channel_id, drafts, self.token)

        if len(self.events) > self._stored:
            self._commit(append, durable)

    def end(self, status: tasks.Status, summary: str) -> None:
        self.leaving = True
        self._commit(
            lambda drafts: tasks.transition(self.task, status, summary, drafts=drafts, claim=self.token), False
        )

    def wait_for(self, plan: plans.Plan) -> None:
        self.leaving = True
        self._commit(lambda drafts: plans.propose(self.task, plan, drafts, self.token), True)
        raise Paused

    def pause_if_draining(self) -> None:
        if draining.is_set():
            self.commit()
            raise Paused

    def _commit(self, append: Callable[[list[Event]], object], durable: bool) -> None:
        with store.transaction(durable=durable):
            append(self.events[self._stored :])
            for write in self._writes:
                write()
            self._stored, self._writes = len(self.events), []  # here, since a time limit may end the wait for the disk

    def of_kind(self, kind: Kind) -> list[Event]:
        return [event for event in self.events if event.kind == kind]

    @functools.cached_property
    def is_public(self) -> bool:
        return projects.is_public(self.task.project_id)

    @functools.cached_property
    def team(self) -> list[roster.Card]:
        """The agents that share this chat. A private one has no team."""
        return [] if self.task.agent_id else roster.team(self.task.project_id)


@dataclass
class Run:
    """One agent's part in a task. Work that was handed to a teammate has a `thread` of its own."""

    journal: Journal
    agent: Teammate
    thread: str | None = None

    def __post_init__(self) -> None:
        self.task: Any = self.journal.task
        self.scope = Scope(self.task.project_id, self.task.scope)
        self.hooks = hooks.for_source(self.task.source)
        self.context = Context(self.task, self.agent, self.scope, public=self.journal.is_public)

    @property
    def events(self) -> list[Event]:
        return [event for event in self.journal.events if event.data.get("thread") == self.thread]

    def log(self, kind: Kind, text: str = "", /, **data: Any) -> Event:
        if self.thread:
            data["thread"] = self.thread
        return self.journal.add(events.draft(self.task.id, kind, text, self.agent, **data))

    def commit(self, *, durable: bool = False) -> None:
        self.journal.commit(durable=durable)
