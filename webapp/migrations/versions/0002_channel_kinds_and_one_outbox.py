"""Channels get a kind, and the outboxes of notices and of Telegram messages become one."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
# By how a channel's key starts. What remains is a group chat, whose key starts with `workspace:`.
KINDS = {"agent": "agent", "web": "session", "admin": "console", "schedule": "schedule", "invoke": "invoke"}


def upgrade() -> None:
    _add_kind("channels", "kind", "key")
    _add_kind("tasks", "channel_kind", "channel_key")
    op.add_column("agent_sessions", sa.Column("schedule_key", sa.Text(), nullable=True))
    op.execute(
        "UPDATE agent_sessions SET schedule_key = substr(id, length('schedule:' || agent_name || ':') + 1) "
        "WHERE channel = 'schedule'"
    )
    _open_sessions_of_first_runs()
    op.execute("ALTER TABLE schedules RENAME COLUMN written_on TO enabled_in_file")
    _merge_outboxes()


def _add_kind(table: str, column: str, key: str) -> None:
    op.add_column(table, sa.Column(column, sa.Text(), nullable=False, server_default="group"))
    cases = " ".join(f"WHEN {key} LIKE '{start}:%' THEN '{kind}'" for start, kind in KINDS.items())
    op.execute(f"UPDATE {table} SET {column} = CASE {cases} END WHERE {key} NOT LIKE 'workspace:%'")
    if op.get_bind().dialect.name != "sqlite":  # which would have to copy the whole table
        op.alter_column(table, column, server_default=None)


def _open_sessions_of_first_runs() -> None:
    """A schedule's session now opens when its first run starts. It used to open when that run ended."""
    op.execute(
        """
        INSERT INTO agent_sessions (project_id, id, agent_name, channel, "user", schedule_key,
                                    is_archived, message_count, created_at, active_at)
        SELECT tasks.project_id, channel_key, agents.name, 'schedule', 'default',
               substr(channel_key, length('schedule:' || agents.name || ':') + 1),
               false, 0, min(tasks.created_at), min(tasks.created_at)
        FROM tasks JOIN agents ON agents.id = tasks.agent_id
        WHERE channel_kind = 'schedule' AND last_event_id IS NULL
        GROUP BY tasks.project_id, channel_key, agents.name
        ON CONFLICT DO NOTHING
        """
    )


def _merge_outboxes() -> None:
    op.create_table(
        "outbox",
        sa.Column("id", INTEGER, autoincrement=True, nullable=False),
        sa.Column("destination", sa.Text(), nullable=False),
        sa.Column("channel_id", sa.Text(), nullable=True),
        sa.Column("user_id", INTEGER, nullable=True),
        sa.Column("delivery_id", sa.Text(), nullable=True),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("attempts", INTEGER, nullable=False),
        sa.Column("due_at", INTEGER, nullable=False),
        sa.ForeignKeyConstraint(
            ["channel_id"], ["notify_channels.id"], name="fk_outbox_channel_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name="fk_outbox_user_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="pk_outbox"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_outbox_channel_id", "outbox", ["channel_id"])
    op.create_index("ix_outbox_user_id_id", "outbox", ["user_id", "id"])
    op.create_index("ix_outbox_due_at", "outbox", ["due_at"])
    op.execute(
        "INSERT INTO outbox (destination, channel_id, delivery_id, text, attempts, due_at) "
        "SELECT 'notify_channel', channel_id, id, text, attempts, due_at FROM notify_outbox ORDER BY due_at"
    )
    op.execute(
        "INSERT INTO outbox (destination, user_id, text, attempts, due_at) "
        "SELECT 'telegram', user_id, text, attempts, due_at FROM telegram_messages ORDER BY id"
    )
    op.drop_table("notify_outbox")
    op.drop_table("telegram_messages")
