"""An agent, its versions, and the contents of its files."""

from sqlalchemy import ForeignKey, Index, text
from sqlalchemy.orm import Mapped, mapped_column

from webapp.infra.db.columns import Base, InProject, JsonObject, Now, Uuid

_ACTIVE = text("archived_at IS NULL")


class Agent(Base):
    __tablename__ = "agents"
    __table_args__ = (
        Index(None, "project_id", "name", unique=True, sqlite_where=_ACTIVE, postgresql_where=_ACTIVE),
        Index(None, "project_id", "created_at"),
    )

    id: Mapped[Uuid]
    project_id: Mapped[InProject]
    name: Mapped[str]
    title: Mapped[str]
    description: Mapped[str]
    provider: Mapped[str | None] = mapped_column(index=True)
    profile: Mapped[JsonObject]
    notes: Mapped[list[JsonObject]]  # warnings about its files, serialized by `i18n.pack`
    secrets: Mapped[list[str]]  # every `${NAME}` in AGENT.md
    version: Mapped[int]
    archived_at: Mapped[int | None]
    created_at: Mapped[Now]
    updated_at: Mapped[Now]


class AgentVersion(Base):
    __tablename__ = "agent_versions"

    agent_id: Mapped[str] = mapped_column(ForeignKey("agents.id", ondelete="CASCADE"), primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    digests: Mapped[JsonObject]  # of each file's content, by path
    changed: Mapped[list[str]]
    author: Mapped[str]
    created_at: Mapped[Now]


class AgentContent(Base):
    """A file's content, stored once however many versions contain it."""

    __tablename__ = "agent_contents"

    agent_id: Mapped[str] = mapped_column(ForeignKey("agents.id", ondelete="CASCADE"), primary_key=True)
    digest: Mapped[str] = mapped_column(primary_key=True)
    content: Mapped[bytes]
