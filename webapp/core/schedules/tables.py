"""A schedule's state, and each time that it fired."""

from enum import StrEnum
from typing import Any

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from webapp.core.chats import channels
from webapp.core.chats.channels import ChannelKind, ChannelRef
from webapp.infra.db.columns import Base, InProject, Json, Serial, Uuid
from webapp.infra.text import i18n, texts

TITLE_LENGTH = 60


class Outcome(StrEnum):
    RUNNING = "running"
    SUCCESS = "success"
    FAILED = "failed"
    STOPPED = "stopped"
    SKIPPED = "skipped"


class Schedule(Base):
    __tablename__ = "schedules"
    __table_args__ = (
        Index(None, "agent_id", "key"),
        Index(None, "project_id", "agent_name", "key"),
        Index(None, "project_id", "next_run_at"),
    )

    id: Mapped[Uuid]
    project_id: Mapped[InProject]
    agent_id: Mapped[str] = mapped_column(ForeignKey("agents.id", ondelete="CASCADE"))
    agent_name: Mapped[str]
    key: Mapped[str]  # its `id` in AGENT.md
    channel_id: Mapped[str]  # of its own conversation
    name: Mapped[str]  # empty unless somebody gave it one
    cron: Mapped[str]
    zone: Mapped[str]
    message: Mapped[str]
    workspace: Mapped[str | None]  # an id or a name
    enabled_in_file: Mapped[bool]  # as AGENT.md has it; only a change of that overrides `enabled`
    enabled: Mapped[bool]
    archived: Mapped[bool]  # with its agent, or since AGENT.md no longer lists it
    next_run_at: Mapped[int | None] = mapped_column(index=True)
    run_count: Mapped[int] = mapped_column(default=0)

    @property
    def full_id(self) -> str:
        return f"{self.agent_name}:{self.key}"

    @property
    def title(self) -> str:
        return title_of(self)


def title_of(schedule: Any) -> str:
    return str(schedule.name or texts.truncate(texts.one_line(schedule.message), TITLE_LENGTH) or schedule.key)


def own_channel(schedule: Any) -> ChannelRef:
    """Where it runs unless it names a workspace."""
    names = (f"schedule:{schedule.agent_name}:{schedule.key}", schedule.project_id, schedule.agent_id)
    return channels.outside_workspaces(ChannelKind.SCHEDULE, *names, channel_id=schedule.channel_id)


class Execution(Base):
    __tablename__ = "schedule_executions"
    __table_args__ = (Index(None, "schedule_id", "id"), Index(None, "schedule_id", "outcome", "id"))

    id: Mapped[Serial]
    schedule_id: Mapped[str] = mapped_column(ForeignKey("schedules.id", ondelete="CASCADE"))
    task_id: Mapped[str | None] = mapped_column(index=True)
    outcome: Mapped[str]
    due_at: Mapped[int | None]  # None for Run now
    started_at: Mapped[int] = mapped_column(index=True)
    ended_at: Mapped[int | None]
    failure: Mapped[object] = mapped_column(Json, nullable=True)  # a packed message

    @property
    def duration(self) -> int:
        return max(0, (self.ended_at or 0) - self.started_at)

    @property
    def error(self) -> str | None:
        return i18n.unpack(self.failure)
