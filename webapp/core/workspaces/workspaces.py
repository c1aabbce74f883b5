"""Workspaces, the unit of isolation: each has its own history, memory and files."""

import shutil
from collections import Counter
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Executable, ForeignKey, Index, bindparam, func, select, update
from sqlalchemy import delete as delete_rows
from sqlalchemy.orm import Mapped, mapped_column, validates

from webapp.core.accounts import audit
from webapp.core.accounts.access import Actor, Right
from webapp.core.accounts.projects import Project
from webapp.core.chats import cancellation, events, memory
from webapp.core.chats.channels import Channel, ChannelRef
from webapp.core.chats.plans import Plan
from webapp.core.chats.tasks import Task
from webapp.core.files.scopes import Scope
from webapp.core.inbox import inbox
from webapp.infra import clock
from webapp.infra.db import store
from webapp.infra.db.columns import Base, Now, Uuid
from webapp.infra.db.query import Query
from webapp.infra.errors import NotFound
from webapp.infra.process.config import settings
from webapp.infra.text.i18n import _
from webapp.infra.text.tokenize import fold

ACTIVE, ARCHIVED, DELETED = "active", "archived", "deleted"
BIN = "bin"
BIN_DAYS = 30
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
    return insert.on_conflict_do_update(index_elements=["project_id", "id"], set_=changes)


_RECORD_TASK = Query(_record_task)
_PLANS_BY_DEFAULT = Query(
    lambda: (
        select(func.coalesce(Workspace.plan_mode, Project.plan_mode))
        .outerjoin_from(Project, Workspace, (Workspace.project_id == Project.id) & (Workspace.id == bindparam("id")))
        .where(Project.id == bindparam("project_id"))
    )
)


def record_task(actor: Actor, workspace_id: str) -> None:
    """A step of `intake.accept`, which checks the rights. A new task creates or revives its workspace."""
    _RECORD_TASK.run(project_id=actor.project_id, id=workspace_id, created_by=actor.user_id, now=clock.now())


def plans_by_default(channel: ChannelRef) -> bool:
    """A workspace's own setting, or else its project's. Neither applies to a channel outside any workspace."""
    row = channel.workspace_id and _PLANS_BY_DEFAULT.first(project_id=channel.project_id, id=channel.workspace_id)
    return bool(row and row[0])


def lock(project_id: str, workspace_id: str) -> None:
    """`record_task` and `delete` lock a workspace before its channels, so whoever needs both must do the same."""
    store.scalars(select(Workspace.id).filter_by(project_id=project_id, id=workspace_id).with_for_update())


def create(actor: Actor, name: str | None = None, description: str | None = None) -> Workspace:
    actor.require(Right.WRITE)
    workspace = Workspace(project_id=actor.project_id, name=name, description=description, created_by=actor.user_id)
    store.save(workspace)
    return get(actor, workspace.id, Right.WRITE)


def get(actor: Actor, workspace_id: str, right: Right = Right.READ, *, deleted_too: bool = False) -> Workspace:
    actor.require(right)
    workspace = store.find(Workspace, (actor.project_id, workspace_id.lower()))
    if not workspace or (workspace.status == DELETED and not deleted_too):
        raise NotFound(_("There is no such workspace."))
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


def delete(actor: Actor, workspace_id: str) -> int:
    """Stop its tasks, hide its messages, erase the rest, and move its files to the bin. Says how many it stopped."""
    workspace = get(actor, workspace_id, Right.WRITE)
    here = (Channel.project_id == workspace.project_id, Channel.workspace_id == workspace.id)
    its_tasks = (Task.project_id == workspace.project_id, Task.workspace_id == workspace.id)
    reason = _("The workspace was deleted.")
    # Outside the transaction, so that a long queue holds up no other writer. Those that arrive meanwhile follow.
    stopped = cancellation.cancel_all(*its_tasks, reason=reason)
    with store.transaction():
        _update(workspace, status=DELETED)
        channel_ids = select(Channel.id).where(*here)
        store.scalars(channel_ids.order_by(Channel.id).with_for_update())
        stopped += cancellation.cancel_all(*its_tasks, reason=reason)
        store.execute(
            update(Channel).where(*here).values(floor=Channel.last_event_id, summary_id=None, message_count=0)
        )
        store.execute(delete_rows(Plan).where(Plan.channel_id.in_(channel_ids)))
        inbox.resolve_all(select(Task.id).where(*its_tasks))
        memory.erase(workspace.scope)
        audit.record(actor, "workspace.deleted", workspace.name or workspace.id)
        if (folder := workspace.scope.folder).exists():
            (folder.parent / BIN).mkdir(exist_ok=True)
            folder.rename(folder.parent / BIN / f"{folder.name}.{clock.now()}")
    events.erase_hidden()
    return stopped


def empty_bin() -> None:
    for folder in settings().files.glob(f"*/{BIN}/workspace-*.*"):
        if int(folder.suffix[1:]) < clock.now() - BIN_DAYS * clock.DAY:
            shutil.rmtree(folder, ignore_errors=True)
