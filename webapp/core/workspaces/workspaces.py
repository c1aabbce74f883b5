"""Workspaces, the unit of isolation: each has its own history, memory and files."""

import shutil
from collections import Counter
from collections.abc import Sequence
from typing import Any

from sqlalchemy import ForeignKey, Index, bindparam, func, select, update
from sqlalchemy import delete as delete_rows
from sqlalchemy.orm import Mapped, mapped_column, validates

from webapp.core.accounts import audit
from webapp.core.accounts.access import Actor
from webapp.core.accounts.projects import Project
from webapp.core.chats import events, memory, tasks
from webapp.core.chats.channels import Channel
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
_MOST_IDS = 30_000  # in one statement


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


def _entering() -> Any:
    now = bindparam("now", type_=Workspace.updated_at.type)
    given: dict[str, Any] = {name: bindparam(name) for name in ("project_id", "id", "created_by")}
    first = store.upsert(Workspace).values(**given, status=ACTIVE, task_count=1, created_at=now, updated_at=now)
    again = {"status": first.excluded.status, "updated_at": now, "task_count": Workspace.task_count + 1}
    return first.on_conflict_do_update(index_elements=["project_id", "id"], set_=again).returning(Workspace.plan_mode)


_ENTER = Query(_entering)
_PROJECT_PLANS = Query(lambda: select(Project.plan_mode).where(Project.id == bindparam("project_id")))


def record_task(actor: Actor, workspace_id: str) -> bool:
    """Count a new task, which creates or revives its workspace. Says whether tasks there plan by default."""
    own = _ENTER.first(project_id=actor.project_id, id=workspace_id, created_by=actor.user_id, now=clock.now())
    return _PROJECT_PLANS.first(project_id=actor.project_id).plan_mode if own.plan_mode is None else own.plan_mode


def lock(project_id: str, workspace_id: str) -> None:
    """`enter` and `delete` lock a workspace before its channels, so whoever needs both must do the same."""
    store.scalars(select(Workspace.id).filter_by(project_id=project_id, id=workspace_id).with_for_update())


def create(actor: Actor, name: str | None = None, description: str | None = None) -> Workspace:
    workspace = Workspace(project_id=actor.project_id, name=name, description=description, created_by=actor.user_id)
    store.save(workspace)
    return get(actor.project_id, workspace.id)


def get(project_id: str, workspace_id: str, *, deleted_too: bool = False) -> Workspace:
    workspace = store.get(Workspace, (project_id, workspace_id.lower()))
    if not workspace or (workspace.status == DELETED and not deleted_too):
        raise NotFound(_("There is no such workspace."))
    return workspace


def list_recent(project_id: str, *statuses: str, offset: int = 0, limit: int | None = None) -> list[Any]:
    """Rows of those with these statuses (by default, all but the deleted), the most lately used first."""
    wanted = (Workspace.project_id == project_id, Workspace.status.in_(statuses or (ACTIVE, ARCHIVED)))
    statement = select(Workspace.__table__).where(*wanted).order_by(Workspace.updated_at.desc())
    return list(store.rows(statement.offset(offset).limit(limit)))


def search(project_id: str, text: str, limit: int) -> Sequence[Any]:
    """Those whose name holds the text: the very name first, and then the most lately used."""
    wanted, name = fold(text), func.coalesce(Workspace.folded, func.substr(Workspace.id, 1, 8))
    kept = select(Workspace.id, Workspace.name).where(Workspace.project_id == project_id, Workspace.status != DELETED)
    latest = kept.order_by(Workspace.updated_at.desc()).limit(limit)
    same = store.rows(latest.where(Workspace.folded == wanted)) if wanted else []
    return list(dict.fromkeys([*same, *store.rows(latest.where(name.contains(wanted, autoescape=True)))]))[:limit]


def active_task_counts(project_id: str, workspace_ids: Sequence[str]) -> Counter[str]:
    active = select(Channel.workspace_id).join(Task, Task.channel_id == Channel.id).where(Task.last_event_id.is_(None))
    counts: Counter[Any] = Counter()
    for start in range(0, len(workspace_ids), _MOST_IDS):
        named = Channel.workspace_id.in_(workspace_ids[start : start + _MOST_IDS])
        counts.update(store.scalars(active.where(Channel.project_id == project_id, named)))
    return counts


def change(workspace: Workspace, **changes: Any) -> Workspace:
    for name, value in {**changes, "updated_at": clock.now()}.items():
        setattr(workspace, name, value)
    store.save(workspace)
    return workspace


def revive(project_id: str, workspace_id: str) -> Workspace:
    """A deleted workspace comes back blank."""
    return change(get(project_id, workspace_id, deleted_too=True), status=ACTIVE)


def delete(actor: Actor, workspace: Workspace) -> int:
    """Stop its tasks, hide its messages, erase the rest, and move its files to the bin. Says how many it stopped."""
    here = (Channel.project_id == workspace.project_id, Channel.workspace_id == workspace.id)
    its_tasks = (Task.project_id == workspace.project_id, Task.workspace_id == workspace.id)
    reason = _("The workspace was deleted.")
    stopped = tasks.cancel_all(*its_tasks, reason=reason)  # one by one, so that a long line holds up no other writer
    with store.transaction():
        change(workspace, status=DELETED)
        channel_ids = select(Channel.id).where(*here)
        store.scalars(channel_ids.order_by(Channel.id).with_for_update())
        stopped += tasks.cancel_all(*its_tasks, reason=reason)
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
