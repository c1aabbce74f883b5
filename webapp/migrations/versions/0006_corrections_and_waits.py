"""A call can be corrected, tasks wait on requests for access, and lists are filtered by agent and person."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("plans", sa.Column("corrected_arguments", sa.Text()))
    op.add_column("access_requests", sa.Column("owner_id", INTEGER))
    op.create_table(
        "access_waits",
        sa.Column("request_id", sa.Text(), sa.ForeignKey("access_requests.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("task_id", sa.Text(), sa.ForeignKey("tasks.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("state", sa.Text(), nullable=False),
    )
    _index("access_waits", "task_id")
    _index("access_waits", "state")
    _index("plans", "project_id", "agent_id", "created_at")
    _index("tasks", "project_id", "assignee_id", "created_at", where="assignee_id IS NOT NULL")
    _index("tasks", "project_id", "user_id", "created_at", where="user_id IS NOT NULL")


def _index(table: str, *columns: str, where: str = "") -> None:
    partial: dict[str, Any] = dict.fromkeys(("sqlite_where", "postgresql_where"), sa.text(where)) if where else {}
    op.create_index("_".join(("ix", table, *columns)), table, list(columns), **partial)
