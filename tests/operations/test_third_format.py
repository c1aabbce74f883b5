"""What the first format stored keeps its meaning, and what it only hid is erased."""

import json

from sqlalchemy import select

from harness import storage
from webapp.core.accounts.audit import AuditEntry
from webapp.core.chats import channels, erasure, history, transcript
from webapp.core.chats.events import EventRow
from webapp.core.chats.tasks import Task
from webapp.core.schedules.tables import Schedule
from webapp.core.usage.tables import Price
from webapp.core.workspaces.sessions import Session
from webapp.infra.db import store, upgrade
from webapp.infra.process.config import Settings

SESSIONS = {"web:u:scribe": "old", "admin:console:scribe": "new", "schedule:scribe:daily": "new"}


def fill_first_format():
    add = storage.first_format_writer()

    def add_task(channel_id, agent_id, at, *events, status="completed"):
        task_id, last = f"task-{at}", at + len(events) - 1
        where = {
            "project_id": "p",
            "channel_id": channel_id,
            "channel_key": "workspace:",
            "agent_id": agent_id,
            "assignee_id": agent_id,
        }
        times = {"created_at": at, "first_event_id": at, "last_event_id": last}
        add("tasks", id=task_id, **where, **times, status=status, content="words", extra="{}")
        for event_id, (kind, text, data) in enumerate(events, at):
            event = {"kind": kind, "text": text, "data": json.dumps(data), "agent_id": agent_id}
            add("events", channel_id=channel_id, id=event_id * 10, task_id=task_id, **event)
        store.execute(Task.__table__.update().where(Task.id == task_id).values(last_event_id=last * 10))

    add("projects", id="p")
    add("agents", id="old", project_id="p", name="scribe", archived_at=1)
    add("agents", id="new", project_id="p", name="scribe")
    add("schedules", id="s", project_id="p", agent_id="new", agent_name="scribe", key="daily", name="daily")
    for at, (key, agent_id) in enumerate(SESSIONS.items()):
        add("channels", id=channels.id_of("p", key), project_id="p", key=key)
        add("agent_sessions", project_id="p", id=key, agent_name="scribe", channel=key.partition(":")[0])
        add_task(channels.id_of("p", key), agent_id, at + 1, ("question", "words", {}))
    add("channels", id="deleted", project_id="p", key="workspace:d", floor=110, erased_to=110, last_event_id=110)
    add_task("deleted", "new", 10, ("question", "words", {}), ("answer", "words", {}))
    add("audit", project_id="p", action="plan.confirmed", noun="plan", subject="words")
    add("channels", id="kept", project_id="p", key="workspace:k", summary_id=210)
    stopped = ("status", "Stopped.", {"status": "cancelled", "partial": "So far"})
    earlier = (("question", "Go", {}), ("summary", "Notes", {"through": 5}), ("llm_request", "", {}))
    add_task("kept", "new", 20, *earlier, stopped, status="cancelled")
    add("prices", provider="a", model="same", input=2, cached=2)
    add("prices", provider="a", model="cheaper", input=2, cached=1)


def test_sessions_summaries_stopped_words_and_prices_are_carried_over(request, backend, tmp_path):
    url = request.getfixturevalue("postgres").new_database() if backend == "postgres" else None
    with storage.started(Settings(data=tmp_path, database_url=url)):
        fill_first_format()
        upgrade.upgrade()
        erasure.erase_hidden()

        owners = {
            each.id.partition("~")[:2]: (each.agent_id, each.channel_id) for each in store.scalars(select(Session))
        }
        assert owners == {
            (key, "~" * (agent_id == "old")): (agent_id, channels.id_of("p", key)) for key, agent_id in SESSIONS.items()
        }
        assert store.rows(select(Schedule.channel_id, Schedule.name)) == [
            (channels.id_of("p", "schedule:scribe:daily"), "")
        ]
        assert history.of_channel("kept", "new")[0].text == "Notes"
        assert transcript.turns("kept", ["task-20"])[0].answer.text == "So far"
        assert dict(store.rows(select(Price.model, Price.cached))) == {"same": None, "cheaper": 1}
        assert not store.rows(select(EventRow.id).filter_by(channel_id="deleted"))
        assert (
            store.scalars(select(Task.content).filter_by(channel_id="deleted"))
            == store.scalars(select(AuditEntry.subject))
            == [""]
        )
