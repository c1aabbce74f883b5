"""A running task. All that a run knows is in its events, so any worker can continue it from the last step."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NoReturn

from gevent.event import Event as Flag

from jobs.tools.base import Context
from webapp.core.agents import roster
from webapp.core.agents.profile import Teammate
from webapp.core.builds import catalog
from webapp.core.chats import channels, events, plans, tasks
from webapp.core.chats.event_types import Data, Event, EventKind, Kind
from webapp.core.chats.leases import Claim
from webapp.core.files.scopes import Scope
from webapp.infra import locks
from webapp.infra.db import store

draining = Flag()  # the worker is shutting down


class Paused(BaseException):
    """The run stops here for now: it waits for a person, or for the next worker."""


class Journal:
    """A task's events. New ones are buffered until `commit`, which precedes any slow step or side effect."""

    def __init__(self, claim: Claim) -> None:
        self.token, self.task = claim
        self.events = events.all_of_task(self.task.id)
        self.is_finishing = False
        self._stored = len(self.events)
        self._writes: list[Callable[[], object]] = []

    def add(self, event: Event[Data]) -> Event[Data]:
        self.events.append(event)
        return event

    def on_commit(self, write: Callable[[], object]) -> None:
        """Change other rows in the same transaction as the buffered events."""
        self._writes.append(write)

    def commit(self, *, durable: bool = False) -> None:
        def append(drafts: list[Event]) -> None:
            self.events[self._stored :] = events.append(self.task.channel_id, drafts, self.token)

        if len(self.events) > self._stored:
            self._commit(append, durable)

    def end(self, status: tasks.Status, summary: str) -> None:
        self.is_finishing = True
        self._commit(
            lambda drafts: tasks.transition(self.task, status, summary, drafts=drafts, claim=self.token), False
        )

    def wait_for(self, plan: plans.Plan) -> NoReturn:
        self.is_finishing = True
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
            # Inside the block, since a time limit may interrupt the fsync that follows a successful commit.
            self._stored, self._writes = len(self.events), []

    @functools.cached_property
    def project(self) -> catalog.Traits:
        return catalog.traits_of(self.task.project_id)

    @functools.cached_property
    def team(self) -> list[roster.AgentSummary]:
        """The agents that share this chat. A chat with one agent has no team, and nor has a draft's trial."""
        is_alone = self.task.agent_id or self.task.channel.scope.is_trial
        return [] if is_alone else roster.list_summaries(self.task.project_id)


@dataclass
class Run:
    """One agent's part in a task. Work that was handed to a teammate has a `thread` of its own."""

    journal: Journal
    agent: Teammate
    loop: Callable[["Run"], str]  # the agent loop, passed in since a hand-off inside it runs it again
    thread: str | None = None

    def __post_init__(self) -> None:
        self.task = self.journal.task
        self.scope = Scope(self.task.project_id, self.task.scope)
        project, zone = self.journal.project, Kind.QUESTION.filter(self.journal.events[:1])[0].data.get("zone", "UTC")
        in_build = not self.task.agent_id and self.task.workspace_id == project.build_workspace_id
        self.context = Context(self.task, self.agent, self.scope, project.is_public, in_build, zone)

    @property
    def events(self) -> list[Event]:
        return [event for event in self.journal.events if event.data.get("thread") == self.thread]

    def log(self, kind: EventKind[Data], text: str, data: Data) -> Event[Data]:
        if self.thread:
            data["thread"] = self.thread
        return self.journal.add(events.draft(self.task.id, kind, text, data, self.agent))

    def commit(self, *, durable: bool = False) -> None:
        self.journal.commit(durable=durable)

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        """Around a change to files or memory. A deletion either waits for the block, or has stopped the task before."""
        with locks.hold(self.scope.lock_file(), shared=True):
            if channels.get(self.task.channel_id).claim != self.journal.token:
                raise events.ClaimLost
            yield
