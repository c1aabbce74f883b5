"""People get chats of their own, whose cost is recorded, and a turn can be replaced by a newer version."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "personal_chats",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("project_id", sa.Text(), sa.ForeignKey("projects.id", ondelete="CASCADE"), nullable=False),
        sa.Column("user_id", INTEGER, sa.ForeignKey("users.id", ondelete="CASCADE"), nullable=False),
        sa.Column("agent_id", sa.Text()),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("folded", sa.Text(), nullable=False),
        sa.Column("is_pinned", sa.Boolean(), nullable=False),
        sa.Column("is_trial", sa.Boolean(), nullable=False),
        sa.Column("created_at", INTEGER, nullable=False),
        sa.Column("updated_at", INTEGER, nullable=False),
        sa.Column("deleted_at", INTEGER),
        sa.Column("erased_at", INTEGER),
    )
    op.add_column("tasks", sa.Column("replaced_by", sa.Text()))
    op.add_column("usage", sa.Column("personal_chat_id", sa.Text()))
    _index("personal_chats", "project_id", "user_id", "is_pinned", "updated_at")
    _index("personal_chats", "user_id")
    _index("personal_chats", "deleted_at", where="deleted_at IS NOT NULL AND erased_at IS NULL")
    _index("tasks", "replaced_by", where="replaced_by IS NOT NULL")
    _index("usage", "project_id", "day", "personal_chat_id", where="personal_chat_id IS NOT NULL")


def _index(table: str, *columns: str, where: str = "") -> None:
    partial: dict[str, Any] = dict.fromkeys(("sqlite_where", "postgresql_where"), sa.text(where)) if where else {}
    op.create_index("_".join(("ix", table, *columns)), table, list(columns), **partial)
