"""What the first format stored keeps its meaning once channels have kinds and there is one outbox."""

from sqlalchemy import select

from harness import storage
from webapp.core.chats.channels import Channel
from webapp.core.chats.tasks import Task
from webapp.core.notify.outbox import OutboxMessage
from webapp.core.schedules.tables import Schedule
from webapp.core.workspaces.sessions import Session
from webapp.infra.db import store, upgrade
from webapp.infra.process.config import Settings

KINDS = {
    "workspace:w": "group",
    "agent:a:ws:w": "agent",
    "web:schedule:x:scribe": "session",
    "admin:console:scribe": "console",
    "schedule:scribe:a:b": "schedule",
    "schedule:scribe:first-run": "schedule",
    "invoke:i": "invoke",
}


def fill_first_format():
    add = storage.first_format_writer()
    add("users", id=1)
    add("projects", id="p")
    add("agents", id="a", project_id="p", name="scribe")
    add("schedules", id="s", project_id="p", agent_id="a", written_on=True)
    for number, key in enumerate(KINDS):
        add("channels", id=key, project_id="p", key=key)
        add("tasks", id=key, project_id="p", channel_key=key, agent_id="a", created_at=number, extra="{}")
    add("agent_sessions", project_id="p", id="schedule:scribe:a:b", agent_name="scribe", channel="schedule")
    add("agent_sessions", project_id="p", id="web:schedule:x:scribe", agent_name="scribe", channel="web")
    add("notify_channels", id="n", project_id="p")
    add("notify_outbox", id="notice", channel_id="n", text="A plan waits", attempts=2, due_at=7)
    add("telegram_messages", id=5, user_id=1, text="Finished", due_at=0)
    add("telegram_messages", id=4, user_id=1, text="Started", attempts=1, due_at=9)


def test_channels_sessions_schedules_and_unsent_messages_are_carried_over(request, backend, tmp_path):
    url = request.getfixturevalue("postgres").new_database() if backend == "postgres" else None
    with storage.started(Settings(data=tmp_path, database_url=url)):
        fill_first_format()
        upgrade.upgrade()

        assert dict(store.rows(select(Channel.key, Channel.kind))) == KINDS
        assert dict(store.rows(select(Task.channel_key, Task.channel_kind))) == KINDS
        assert dict(store.rows(select(Session.id, Session.schedule_key))) == {
            "schedule:scribe:a:b": "a:b",
            "schedule:scribe:first-run": "first-run",
            "web:schedule:x:scribe": None,
        }
        assert store.scalars(select(Schedule.enabled_in_file)) == [True]
        unsent = store.scalars(select(OutboxMessage).order_by(OutboxMessage.id))
        assert [
            (m.destination, m.channel_id or m.user_id, m.delivery_id, m.text, m.attempts, m.due_at) for m in unsent
        ] == [
            ("notify_channel", "n", "notice", "A plan waits", 2, 7),
            ("telegram", 1, None, "Started", 1, 9),
            ("telegram", 1, None, "Finished", 0, 0),
        ]
