"""Ninety days of one project's work. Every task is a copy of one that really ran, with other words, ids and times."""

import json
import random
import uuid
from collections import Counter
from typing import Any, NamedTuple

from sqlalchemy import func, insert, select, text, update

from bench.scale import bulk
from bench.scale.prose import Prose
from webapp.core.agents import roster
from webapp.core.chats import channels
from webapp.core.chats.channels import Channel, ChannelRef
from webapp.core.chats.event_types import MESSAGES
from webapp.core.chats.events import EventRow
from webapp.core.files.scopes import DEFAULT_USER
from webapp.core.schedules.tables import Schedule, own_channel
from webapp.core.search.tables import project_term
from webapp.core.usage import ledger
from webapp.core.usage.tables import ModelCall
from webapp.infra import clock
from webapp.infra.db import database, store
from webapp.infra.text.tokenize import terms_of

DAYS = 90
ANSWER = "The sample's answer."
FULL_CHATS, FULL_CHAT_TURNS = 25, 20  # an agent sees 20 earlier turns word for word
_TIMES = {"id", "created_at", "updated_at", "started_at", "completed_at", "first_event_id", "last_event_id"}


class Size(NamedTuple):
    events: int = 1_000_000
    tasks: int = 100_000
    workspaces: int = 5_000
    agents: int = 500
    schedules: int = 2_000
    long_chat: int = 10_000  # messages, two to a task
    sessions: int = 2_000
    memories: int = 50_000
    audit: int = 50_000
    users: int = 600

    def times(self, factor: float) -> "Size":
        return Size(*(max(2, round(amount * factor)) for amount in self))


class Chat(NamedTuple):
    channel: ChannelRef
    source: str
    agent: Any
    schedule: Schedule | None = None
    user: str = DEFAULT_USER


def fill(project_id: str, size: Size, samples: dict[str, str]) -> dict[str, Any]:
    """`samples` holds the id of one real task of each kind. Returns ids, by the names that routes give them."""
    return _HistoryWriter(project_id, size, samples).write()


class _HistoryWriter:
    def __init__(self, project_id: str, size: Size, samples: dict[str, str]) -> None:
        self.project_id, self.size, self.rng = project_id, size, random.Random(1)
        self.prose, self.rows, self.team = Prose(self.rng), bulk.Loader(), roster.list_summaries(project_id)
        self.samples = {kind: _rows_of(task_id) for kind, task_id in samples.items()}
        self.end = clock.now() - 600 * clock.SECOND
        self.start = self.end - DAYS * clock.DAY
        self.events, self.newest = 0, dict[str, list[str]]()

    def write(self) -> dict[str, Any]:
        size, rng = self.size, self.rng
        groups = [self._chat(channels.group(self.project_id, self._id()), "page") for _ in range(size.workspaces)]
        full_count = min(FULL_CHATS, size.workspaces // 10)
        long, full, rest = groups[0], groups[1 : 1 + full_count], groups[1 + full_count :]
        private = [self._private(chat) for chat in groups[::5]]
        sessions = [self._session(number) for number in range(size.sessions)]
        schedules = [self._schedule(each) for each in store.scalars(select(Schedule).order_by(Schedule.agent_name))]
        order = [long] * (size.long_chat // 2) + full * FULL_CHAT_TURNS
        for chats in (private, sessions, schedules):  # a tenth of the tasks each, and a tenth of those in one chat
            order += chats[:1] * (size.tasks // 100) + rng.choices(chats, k=size.tasks * 9 // 100)
        order += rng.choices(rest, k=size.tasks - len(order))
        rng.shuffle(order)
        self._open(groups, private + sessions + schedules, Counter(chat.channel.id for chat in order))
        for number, chat in enumerate(order):
            self._copy(self._kind(chat, number), chat, self._moment(number, len(order)))
            if number % 5000 == 0:
                self.rows.flush()
        self._add_memories_and_audit(
            [long.channel] * (size.workspaces // 20) + [chat.channel for chat in groups + sessions]
        )
        self.rows.flush()
        _update_derived_rows()
        return {
            "long_id": long.channel.workspace_id,
            "workspace_id": [chat.channel.workspace_id for chat in full],
            "task_id": self.newest["tools"][-20:],
            "agent_id": private[0].agent.id,
            "session_id": sessions[0].channel.key,
            "schedule_id": schedules[0].schedule.id,
            "schedule": schedules[0].schedule.full_id,
        }

    def _id(self) -> str:
        return str(uuid.UUID(int=self.rng.getrandbits(128), version=4))

    def _moment(self, number: int, count: int) -> int:
        return self.start + (self.end - self.start) * number // count

    def _chat(self, channel: ChannelRef, source: str) -> Chat:
        return Chat(channel, source, self.rng.choice(self.team))

    def _private(self, group: Chat) -> Chat:
        return Chat(
            channels.with_agent(self.project_id, group.channel.workspace_id, group.agent.id), "api", group.agent
        )

    def _session(self, number: int) -> Chat:
        agent, user = self.rng.choice(self.team), f"user{number}"
        return Chat(channels.session(self.project_id, agent.id, agent.name, user), "session", agent, user=user)

    def _schedule(self, schedule: Schedule) -> Chat:
        agent = next(each for each in self.team if each.id == schedule.agent_id)
        channel = own_channel(schedule)
        return Chat(channel, "schedule", agent, schedule)

    def _open(self, groups: list[Chat], others: list[Chat], turns: Counter[str]) -> None:
        for number, chat in enumerate(everything := groups + others):
            channel, at = chat.channel, self._moment(self.rng.randrange(len(everything)), len(everything))
            self.rows.add(
                "channels",
                id=channel.id,
                project_id=self.project_id,
                kind=channel.kind.value,
                key=channel.key,
                workspace_id=channel.workspace_id,
            )
            common = {"project_id": self.project_id, "created_at": self.start + number}
            if not channel.agent_id:
                name = self.prose.words(3)
                named = {"id": channel.workspace_id, "name": name.title(), "folded": name, "status": "active"}
                self.rows.add("workspaces", **common, **named, task_count=turns[channel.id], updated_at=at)
            elif not channel.workspace_id:
                origin = "schedule" if chat.schedule else "web"
                named = {"id": channel.key, "agent_name": chat.agent.name, "channel": origin, "user": chat.user}
                named |= {"channel_id": channel.id, "agent_id": chat.agent.id}
                named["schedule_key"] = chat.schedule and chat.schedule.key
                state = {"is_archived": False, "message_count": 4 * turns[channel.id], "active_at": at}
                self.rows.add("agent_sessions", **common, **named, **state)

    def _kind(self, chat: Chat, number: int) -> str:
        """Tool rounds come as often as the wanted number of events needs."""
        roll = self.rng.random()
        if roll < 0.03:
            return "failed"
        if roll < 0.09 and chat.channel.workspace_id:
            return "waiting" if roll < 0.04 else "planned"
        return "tools" if self.events < self.size.events * (number + 1) // self.size.tasks else "plain"

    def _copy(self, kind: str, chat: Chat, at: int) -> None:
        sample, channel = self.samples[kind], chat.channel
        (task,), question, answer = sample["tasks"], self.prose.question(), self.prose.answer()
        task_id = str(uuid.UUID(int=at // 1000 << 80 | self.rng.getrandbits(80)))
        self.newest.setdefault(kind, []).append(task_id)
        new = {task["id"]: task_id, task["content"]: question, ANSWER: answer, task["assignee_id"]: chat.agent.id}
        new |= {task["channel_id"]: channel.id, task["channel_key"]: channel.key, task["scope"]: channel.scope.name}
        new |= {task["workspace_id"]: channel.workspace_id, _author(sample): chat.agent.name}
        new |= {plan["id"]: self._id() for plan in sample["plans"]} | {None: None}
        logged = len(self.rows.pending["events"])
        for table, rows in sample.items():
            for original in rows:
                if original.get("kind") == "route" and channel.agent_id:
                    continue
                row = {name: new.get(cell, cell) for name, cell in original.items()}
                for name in _TIMES.intersection(row):
                    if isinstance(row[name], int):
                        row[name] += at - task["created_at"]
                self.rows.add(table, **self._adapt(table, row, chat, new))
        for event in self.rows.pending["events"][logged:]:
            if event["kind"] in MESSAGES:
                terms = " ".join((project_term(self.project_id), *terms_of(event["text"])))
                self.rows.add("search_entries", task_id=task_id, event_id=event["id"], terms=terms)
        if chat.schedule:
            outcome = "failed" if kind == "failed" else "success"
            times = {"due_at": at, "started_at": at, "ended_at": at + 4 * clock.SECOND}
            self.rows.add(
                "schedule_executions", schedule_id=chat.schedule.id, task_id=task_id, outcome=outcome, **times
            )

    def _adapt(self, table: str, row: bulk.Row, chat: Chat, new: dict[Any, Any]) -> bulk.Row:
        if table == "tasks":
            row |= {"source": chat.source, "agent_id": chat.channel.agent_id, "indexed_at": row["completed_at"]}
            row["channel_kind"] = chat.channel.kind.value
        elif table == "usage":
            row["day"] = row["created_at"] // clock.DAY
        elif table == "inbox":
            path, _slash, last = row["link"].rpartition("/")
            row["link"] = f"{path}/{new[last]}"
        elif table == "events":
            self.events += 1
            if row["kind"] == "plan":
                data = json.loads(row["data"])
                plan = {name: new.get(cell, cell) for name, cell in data["plan"].items() if isinstance(cell, str)}
                row["data"] = json.dumps(data | {"plan": data["plan"] | plan})
        return row

    def _add_memories_and_audit(self, channel_refs: list[ChannelRef]) -> None:
        for number in range(count := self.size.memories):
            words, scope = self.prose.words(15), self.rng.choice(channel_refs).scope.name
            entry = {"scope": scope, "is_core": number % 20 == 0, "text": words, "folded": words}
            self.rows.add("memories", project_id=self.project_id, created_at=self._moment(number, count), **entry)
        actions = ("agent.saved", "plan.confirmed", "plan.confirmed", "schedule.turned_on", "file.deleted")
        for number in range(count := self.size.audit):
            action = self.rng.choice(actions)
            entry = {"actor": "admin", "user_id": 1, "action": action, "noun": action.partition(".")[0]}
            entry |= {"subject": self.prose.words(3), "created_at": self._moment(number, count)}
            self.rows.add("audit", project_id=self.project_id, **entry)


def _rows_of(task_id: str) -> dict[str, list[bulk.Row]]:
    rows = {table: bulk.read(table, "task_id", task_id) for table in ("events", "plans", "usage")}
    rows["inbox"] = bulk.read("inbox", "ref", rows["plans"][0]["id"] if rows["plans"] else task_id)
    return rows | {"tasks": bulk.read("tasks", "id", task_id)}


def _author(sample: dict[str, list[bulk.Row]]) -> str:
    return next(event["author"] for event in sample["events"] if event["agent_id"])


def _update_derived_rows() -> None:
    """Work out what a running installation keeps up as it goes."""
    newest = select(func.coalesce(func.max(EventRow.id), 0)).where(EventRow.channel_id == Channel.id)
    messages = select(func.count()).where(EventRow.channel_id == Channel.id, EventRow.kind.in_(MESSAGES))
    store.execute(
        update(Channel).values(last_event_id=newest.scalar_subquery(), message_count=messages.scalar_subquery())
    )
    for table in ledger.TOTALS:
        key = [ModelCall.__table__.c[column.name] for column in table.__table__.primary_key]
        added = select(*key, func.count(), *map(func.sum, (ModelCall.input, ModelCall.output, ModelCall.cached)))
        names = [*(column.name for column in key), "calls", "input", "output", "cached"]
        store.execute(table.__table__.delete())
        store.execute(insert(table).from_select(names, added.group_by(*key)))
    if not database.is_sqlite():
        with database.engine().connect() as connection:
            connection.execute(text("VACUUM ANALYZE"))  # as autovacuum would have by now
