"""Workspaces, the unit of isolation: each has its own history, memory and files."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Boolean, Executable, ForeignKey, Index, bindparam, func, select
from sqlalchemy.orm import Mapped, mapped_column, validates

from webapp.core.accounts.access import Actor, Right
from webapp.core.accounts.projects import Project
from webapp.core.agents import roster
from webapp.core.agents.tables import Agent
from webapp.core.chats.channels import Channel, ChannelRef
from webapp.core.chats.tasks import Task
from webapp.core.files.scopes import Scope
from webapp.infra import clock
from webapp.infra.db import store
from webapp.infra.db.columns import Base, Now, Uuid, new_id
from webapp.infra.db.query import Query
from webapp.infra.errors import NotFound
from webapp.infra.text.i18n import _
from webapp.infra.text.tokenize import fold

ACTIVE, ARCHIVED, DELETED = "active", "archived", "deleted"
_MAX_IDS = 30_000  # in one statement


class Workspace(Base):
    __tablename__ = "workspaces"
    __table_args__ = (
        Index(None, "project_id", "status", "updated_at"),
        Index(None, "project_id", "folded", "updated_at"),
        Index(None, "project_id", "updated_at"),
    )

    project_id: Mapped[str] = mapped_column(ForeignKey("projects.id", ondelete="CASCADE"), primary_key=True)
    id: Mapped[Uuid]
    name: Mapped[str | None]
    folded: Mapped[str | None]  # the name as searches see it: SQLite ignores the case of English letters only
    description: Mapped[str | None]
    status: Mapped[str] = mapped_column(default=ACTIVE)
    plan_mode: Mapped[bool | None]  # None follows the project
    task_count: Mapped[int] = mapped_column(default=0)
    created_by: Mapped[int | None]
    created_at: Mapped[Now]
    updated_at: Mapped[Now]

    @validates("name")
    def _keep_folded(self, _key: str, name: str | None) -> str | None:
        self.folded = name and fold(name)
        return name

    @property
    def scope(self) -> Scope:
        return Scope.workspace(self.project_id, self.id)


def _record_task() -> Executable:
    now = bindparam("now", type_=Workspace.updated_at.type)
    given: dict[str, Any] = {name: bindparam(name) for name in ("project_id", "id", "created_by")}
    insert = store.upsert(Workspace).values(**given, status=ACTIVE, task_count=1, created_at=now, updated_at=now)
    changes = {"status": insert.excluded.status, "updated_at": now, "task_count": Workspace.task_count + 1}
    allowed = (Workspace.status != DELETED) | bindparam("revive", type_=Boolean)
    return insert.on_conflict_do_update(index_elements=["project_id", "id"], set_=changes, where=allowed)


_RECORD_TASK = Query(_record_task)
_PLANS_BY_DEFAULT = Query(
    lambda: (
        select(func.coalesce(Workspace.plan_mode, Project.plan_mode))
        .outerjoin_from(Project, Workspace, (Workspace.project_id == Project.id) & (Workspace.id == bindparam("id")))
        .where(Project.id == bindparam("project_id"))
    )
)


def record_task(actor: Actor, workspace_id: str, *, revive: bool) -> None:
    """A step of `intake.accept`, which checks the rights. A new task creates its workspace, or makes it active."""
    values = {"project_id": actor.project_id, "id": workspace_id, "created_by": actor.user_id}
    if not _RECORD_TASK.run(**values, now=clock.now(), revive=revive):
        raise NotFound(_("This workspace has been deleted."))


def plans_by_default(channel: ChannelRef) -> bool:
    """A workspace's own setting, or else its project's. Neither applies to a channel outside any workspace."""
    row = channel.workspace_id and _PLANS_BY_DEFAULT.first(project_id=channel.project_id, id=channel.workspace_id)
    return bool(row and row[0])


def lock(project_id: str, workspace_id: str) -> None:
    """`record_task` and a deletion lock a workspace before its channels, so whoever needs both must do the same."""
    store.scalars(select(Workspace.id).filter_by(project_id=project_id, id=workspace_id).with_for_update())


def create(
    actor: Actor, name: str | None = None, description: str | None = None, *, workspace_id: str | None = None
) -> Workspace:
    actor.require(Right.WRITE)
    workspace = Workspace(project_id=actor.project_id, name=name, description=description, created_by=actor.user_id)
    workspace.id = workspace_id or new_id()
    store.save(workspace)
    return get(actor, workspace.id, Right.WRITE)


def get(actor: Actor, workspace_id: str, right: Right = Right.READ, *, deleted_too: bool = False) -> Workspace:
    actor.require(right)
    workspace = store.find(Workspace, (actor.project_id, workspace_id.lower()))
    if not workspace:
        raise NotFound(_("There is no such workspace."))
    if workspace.status == DELETED and not deleted_too:
        raise NotFound(_("This workspace has been deleted."))
    return workspace


def list_recent(actor: Actor, *statuses: str, offset: int = 0, limit: int | None = None) -> list[Any]:
    """Rows of those with these statuses (by default, all but the deleted), the most recently used first."""
    actor.require(Right.READ)
    wanted = (Workspace.project_id == actor.project_id, Workspace.status.in_(statuses or (ACTIVE, ARCHIVED)))
    statement = select(Workspace.__table__).where(*wanted).order_by(Workspace.updated_at.desc())
    return list(store.rows(statement.offset(offset).limit(limit)))


def search(actor: Actor, text: str, limit: int) -> Sequence[Any]:
    """Those whose name contains the text: exact matches first, and then the most recently used."""
    actor.require(Right.READ)
    wanted, name = fold(text), func.coalesce(Workspace.folded, func.substr(Workspace.id, 1, 8))
    existing = (Workspace.project_id == actor.project_id, Workspace.status != DELETED)
    latest = select(Workspace.id, Workspace.name).where(*existing).order_by(Workspace.updated_at.desc()).limit(limit)
    exact = store.rows(latest.where(Workspace.folded == wanted)) if wanted else []
    return list(dict.fromkeys([*exact, *store.rows(latest.where(name.contains(wanted, autoescape=True)))]))[:limit]


def active_task_counts(project_id: str, workspace_ids: Sequence[str]) -> Counter[str]:
    active = select(Channel.workspace_id).join(Task, Task.channel_id == Channel.id).where(Task.last_event_id.is_(None))
    counts: Counter[Any] = Counter()
    for start in range(0, len(workspace_ids), _MAX_IDS):
        named = Channel.workspace_id.in_(workspace_ids[start : start + _MAX_IDS])
        counts.update(store.scalars(active.where(Channel.project_id == project_id, named)))
    return counts


def list_archived_agents(workspace: Workspace) -> list[Agent]:
    """Those whose chat in this workspace has messages to read."""
    here = (Channel.project_id == workspace.project_id, Channel.workspace_id == workspace.id, Channel.message_count > 0)
    agent_of_chat = select(Task.agent_id).where(Task.channel_id == Channel.id).limit(1).scalar_subquery()
    archived = roster.select_all(workspace.project_id, archived=True)
    return store.scalars(archived.where(Agent.id.in_(select(agent_of_chat).select_from(Channel).where(*here))))


def change(actor: Actor, workspace_id: str, **changes: Any) -> Workspace:
    return _update(get(actor, workspace_id, Right.WRITE), **changes)


def revive(actor: Actor, workspace_id: str) -> Workspace:
    """A deleted workspace comes back blank."""
    return _update(get(actor, workspace_id, Right.WRITE, deleted_too=True), status=ACTIVE)


def _update(workspace: Workspace, **changes: Any) -> Workspace:
    for name, value in {**changes, "updated_at": clock.now()}.items():
        setattr(workspace, name, value)
    store.save(workspace)
    return workspace
