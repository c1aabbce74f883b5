from sqlalchemy import Index, PrimaryKeyConstraint
from sqlalchemy.orm import Mapped, mapped_column

from webapp.core.chats import channels
from webapp.infra.db.columns import Base, InProject, Now, OfUser, Serial, Uuid


class Token(Base):
    """A slug that someone has claimed."""

    __tablename__ = "build_tokens"

    slug: Mapped[str] = mapped_column(primary_key=True)
    user_id: Mapped[OfUser] = mapped_column(index=True)
    freed: Mapped[bool] = mapped_column(default=False)  # its build was deleted, so anyone may claim it
    created_at: Mapped[Now]


class Build(Base):
    """Its title, and whether it is public, are those of its project."""

    __tablename__ = "builds"
    __table_args__ = (Index(None, "listed", "created_at"),)

    project_id: Mapped[InProject] = mapped_column(primary_key=True)
    slug: Mapped[str] = mapped_column(unique=True)
    template: Mapped[str]
    brief: Mapped[str]
    workspace_id: Mapped[str]
    listed: Mapped[bool] = mapped_column(default=False)
    run_id: Mapped[str | None]  # the newest run's task
    outcome: Mapped[str | None]  # of the last run that ended, for when retention has deleted its task
    head: Mapped[str | None]  # the newest commit that was announced
    cover_id: Mapped[str | None]  # the newest screenshot that a run ended with
    hidden: Mapped[str | None]  # what its secret files have held, as encrypted JSON
    created_at: Mapped[Now]

    @property
    def channel(self) -> channels.ChannelRef:
        return channels.group(self.project_id, self.workspace_id)


class Commit(Base):
    __tablename__ = "build_commits"
    __table_args__ = (Index(None, "project_id", "id"), Index(None, "sha"))

    id: Mapped[Serial]
    project_id: Mapped[InProject]
    sha: Mapped[str]
    parent: Mapped[str | None]
    message: Mapped[str]
    author: Mapped[str]
    created_at: Mapped[Now]


class Screenshot(Base):
    __tablename__ = "build_screenshots"
    __table_args__ = (Index(None, "project_id", "created_at"),)

    id: Mapped[Uuid]
    project_id: Mapped[InProject]
    caption: Mapped[str]
    created_at: Mapped[Now]


class Subscription(Base):
    __tablename__ = "build_subscriptions"
    __table_args__ = (PrimaryKeyConstraint("project_id", "user_id"),)

    project_id: Mapped[InProject]
    user_id: Mapped[OfUser] = mapped_column(index=True)
