"""Sessions and schedules name their own channels, agents get their own summaries, and deleted chats are erased."""

import hashlib
import json
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    _add_columns()
    _give_sessions_owners()
    _give_schedules_channels()
    _split_summaries()
    _store_stopped_answers()
    _prepare_erasure()
    with op.batch_alter_table("prices") as prices:
        prices.alter_column("cached", existing_type=sa.Double(), nullable=True)
    op.execute("UPDATE prices SET cached = NULL WHERE cached = input")
    op.execute(
        "UPDATE mcp_servers SET added_in = coalesce(project_id, (SELECT project_id FROM audit "
        "WHERE action = 'mcp_server.added' AND subject = mcp_servers.name ORDER BY id DESC LIMIT 1))"
    )


def _run(statement: str, **values: Any) -> Any:
    result = op.get_bind().execute(sa.text(statement), values)
    return result.all() if result.returns_rows else None


def _add_columns() -> None:
    for table, name, kind in (
        ("access_requests", "task_id", sa.Text()),
        ("audit", "changes", sa.Text()),
        ("audit", "task_id", sa.Text()),
        ("channels", "summaries", sa.Text()),
        ("mcp_servers", "added_in", sa.Text()),
        ("prices", "written", sa.Double()),
        ("projects", "deleted_at", INTEGER),
        ("tasks", "retry_of", sa.Text()),
        ("users", "deleted_at", INTEGER),
    ):
        op.add_column(table, sa.Column(name, kind, nullable=True))
    for table in ("usage", "usage_days", "usage_agent_days"):
        op.add_column(table, sa.Column("written", INTEGER, nullable=False, server_default="0"))
    op.add_column("users", sa.Column("link_number", INTEGER, nullable=False, server_default="0"))
    for table, name in (("agent_sessions", "channel_id"), ("agent_sessions", "agent_id"), ("schedules", "channel_id")):
        op.add_column(table, sa.Column(name, sa.Text(), nullable=False, server_default=""))
        if op.get_bind().dialect.name != "sqlite":  # which would have to copy the whole table
            op.alter_column(table, name, server_default=None)
    op.create_index("ix_access_requests_task_id", "access_requests", ["task_id"])
    op.create_index("ix_inbox_admins_only", "inbox", ["admins_only"])
    for table, name, condition in (
        ("audit", "task_id", "task_id IS NOT NULL"),
        ("channels", "erased_to", "erased_to < floor"),
        ("tasks", "retry_of", "retry_of IS NOT NULL"),
    ):
        where: dict[str, Any] = dict.fromkeys(("sqlite_where", "postgresql_where"), sa.text(condition))
        op.create_index(f"ix_{table}_{name}", table, [name], unique=name == "retry_of", **where)
    op.drop_index("ix_schedules_agent_id_key", "schedules")
    op.create_index("ix_schedules_agent_id_key", "schedules", ["agent_id", "key"])


def _channel_id(project_id: str, key: str) -> str:
    return hashlib.blake2b(f"{project_id}/{key}".encode(), digest_size=16).hexdigest()


def _give_sessions_owners() -> None:
    """A session goes to the agent that answered in it last. If another has the name now, its id gives way."""
    agents = _run("SELECT project_id, name, id, archived_at FROM agents ORDER BY archived_at IS NULL, archived_at")
    latest = {(agent.project_id, agent.name): agent for agent in agents}
    for project_id, key, name in _run("SELECT project_id, id, agent_name FROM agent_sessions"):
        channel_id, namesake = _channel_id(project_id, key), latest[project_id, name]
        last = _run(
            "SELECT agent_id FROM tasks WHERE channel_id = :id ORDER BY last_event_id DESC LIMIT 1", id=channel_id
        )
        agent_id = last[0].agent_id if last else namesake.id
        gives_way = agent_id != namesake.id and namesake.archived_at is None
        _run(
            "UPDATE agent_sessions SET id = :new, channel_id = :channel, agent_id = :agent "
            "WHERE project_id = :project AND id = :key",
            new=f"{key}~{channel_id[:8]}" if gives_way else key,
            channel=channel_id,
            agent=agent_id,
            project=project_id,
            key=key,
        )


def _give_schedules_channels() -> None:
    for each in _run("SELECT id, project_id, agent_id, agent_name, key, name, message FROM schedules"):
        key = f"schedule:{each.agent_name}:{each.key}"
        channel_id = _channel_id(each.project_id, key)
        if _run(
            "SELECT 1 FROM agent_sessions WHERE project_id = :project AND agent_name = :name "
            "AND channel_id = :channel AND agent_id != :agent",
            project=each.project_id,
            name=each.agent_name,
            channel=channel_id,
            agent=each.agent_id,
        ):
            channel_id = _channel_id(each.project_id, f"{each.agent_id}/{key}")
        name = "" if each.name == each.key else each.name  # it had none
        _run(
            "UPDATE schedules SET channel_id = :channel, name = :name WHERE id = :id",
            channel=channel_id,
            name=name,
            id=each.id,
        )
    op.execute(
        "UPDATE schedule_executions SET outcome = 'stopped' "
        "WHERE outcome = 'failed' AND task_id IN (SELECT id FROM tasks WHERE status = 'cancelled')"
    )


def _split_summaries() -> None:
    for channel_id, summary_id in _run("SELECT id, summary_id FROM channels WHERE summary_id IS NOT NULL"):
        agents = _run("SELECT DISTINCT assignee_id FROM tasks WHERE channel_id = :id", id=channel_id)
        summaries = json.dumps({agent_id: summary_id for (agent_id,) in agents if agent_id})
        _run("UPDATE channels SET summaries = :summaries WHERE id = :id", summaries=summaries, id=channel_id)
    op.execute("ALTER TABLE channels DROP COLUMN summary_id")


def _store_stopped_answers() -> None:
    """The words of a stopped answer move from its task's last event into an answer, just before it."""
    for task_id, channel_id, event_id, data in _run(
        "SELECT tasks.id, tasks.channel_id, events.id, events.data FROM tasks "
        "JOIN events ON events.channel_id = tasks.channel_id AND events.id = tasks.last_event_id "
        "WHERE tasks.status = 'cancelled'"
    ):
        if not (words := json.loads(data).get("partial")):
            continue
        free = event_id - 1
        while _run("SELECT 1 FROM events WHERE channel_id = :channel AND id = :id", channel=channel_id, id=free):
            free -= 1
        _run(
            "INSERT INTO events (channel_id, id, task_id, kind, text, data, agent_id, author, author_title) "
            "SELECT channel_id, :id, task_id, 'answer', :words, :data, agent_id, author, author_title FROM events "
            "WHERE task_id = :task AND kind = 'llm_request' ORDER BY events.id DESC LIMIT 1",
            id=free,
            words=words,
            data='{"demo":false,"stopped":true}',
            task=task_id,
        )
        _run("UPDATE tasks SET indexed_at = NULL WHERE id = :task", task=task_id)
        _run(
            "UPDATE channels SET message_count = message_count + 1 WHERE id = :id AND floor < :at",
            id=channel_id,
            at=free,
        )


def _prepare_erasure() -> None:
    """Workers erase what earlier deletions only hid. Only the audit log's titles of plans are dealt with here."""
    op.execute("UPDATE channels SET erased_to = 0 WHERE floor > 0")
    titles = {
        (plan.project_id, plan.title): plan.task_id for plan in _run("SELECT project_id, title, task_id FROM plans")
    }
    with_deletions = {project_id for (project_id,) in _run("SELECT DISTINCT project_id FROM channels WHERE floor > 0")}
    has_retention = _run("SELECT 1 FROM options WHERE name = 'retention_days'")  # then a plan may just have been old
    for entry_id, project_id, title in _run("SELECT id, project_id, subject FROM audit WHERE noun = 'plan'"):
        task_id = titles.get((project_id, title))
        subject = "" if not task_id and project_id in with_deletions and not has_retention else title
        _run(
            "UPDATE audit SET task_id = :task, subject = :subject WHERE id = :id",
            task=task_id,
            subject=subject,
            id=entry_id,
        )
