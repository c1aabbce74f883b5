"""Whatever needs a person: plans that wait, runs that failed, and what other nouns add."""

from typing import Any

from sqlalchemy import ForeignKey, Index, Select, delete, func, select
from sqlalchemy.orm import Mapped, mapped_column

from webapp.core import i18n, signals, store
from webapp.core.access import Actor, Right
from webapp.core.columns import Base, InProject, Json, Now, Serial
from webapp.core.i18n import _

BADGE_LIMIT = 99


class InboxItem(Base):
    """A row exists while its matter is open."""

    __tablename__ = "inbox"
    __table_args__ = (Index(None, "project_id", "id"), Index(None, "user_id"), Index(None, "ref"))

    id: Mapped[Serial]
    project_id: Mapped[InProject]
    user_id: Mapped[int | None] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"))  # for this person alone
    admins_only: Mapped[bool]
    kind: Mapped[str]  # plan, failure, ...
    ref: Mapped[str | None]  # the id of the thing that it is about
    wording: Mapped[Any] = mapped_column(Json)
    link: Mapped[str]  # a path on this site
    created_at: Mapped[Now]

    @property
    def title(self) -> str:
        return i18n.unpack(self.wording)


def add(
    project_id: str,
    kind: str,
    title: str,
    link: str,
    *,
    ref: str | None = None,
    user_id: int | None = None,
    admins_only: bool = False,
) -> InboxItem:
    item = InboxItem(project_id=project_id, kind=kind, wording=i18n.pack(title), link=link, ref=ref)
    item.user_id, item.admins_only = user_id, admins_only
    with store.transaction():
        store.save(item)
        signals.inbox_item_added.send(item)
    return item


def settle(ref: str) -> None:
    store.execute(delete(InboxItem).where(InboxItem.ref == ref))


def settle_all(refs: Select[Any]) -> None:
    store.execute(delete(InboxItem).where(InboxItem.ref.in_(refs)))


def _seen_by(actor: Actor) -> Any:
    """The project's items, and the person's own from any project."""
    shared = (InboxItem.project_id == actor.project_id) & InboxItem.user_id.is_(None)
    if not actor.can(Right.WRITE_SYSTEM):
        shared &= ~InboxItem.admins_only
    return shared | (InboxItem.user_id == actor.user_id) if actor.user_id else shared


def listed(actor: Actor, *, before: int | None = None, limit: int = 50) -> list[InboxItem]:
    statement = select(InboxItem).where(_seen_by(actor))
    if before:
        statement = statement.where(InboxItem.id < before)
    return store.find(statement.order_by(InboxItem.id.desc()).limit(limit))


def count(actor: Actor) -> int:
    """For a badge: it stops at one more than `BADGE_LIMIT`."""
    some = select(InboxItem.id).where(_seen_by(actor)).limit(BADGE_LIMIT + 1)
    return store.find(select(func.count()).select_from(some.subquery()))[0]


def dismiss(actor: Actor, item_id: int | None = None) -> None:
    """Clear one item, or all. A plan stays until it is answered, and a viewer clears only their own."""
    doomed = delete(InboxItem).where(_seen_by(actor), InboxItem.kind != "plan")
    if not actor.can(Right.WRITE):
        doomed = doomed.where(InboxItem.user_id.is_not(None))
    store.execute(doomed if item_id is None else doomed.where(InboxItem.id == item_id))


@signals.plan_proposed.connect
def _plan_waits(plan: Any) -> None:
    title = _("%(agent)s asks for approval: %(title)s", agent=plan.agent_name, title=plan.title)
    add(plan.project_id, "plan", title, f"/p/{plan.project_id}/plans/{plan.id}", ref=plan.id)


@signals.plan_answered.connect
def _plan_answered(plan: Any) -> None:
    settle(plan.id)


@signals.task_ended.connect
def _task_failed(task: Any, summary: str) -> None:
    if task.status == "failed":
        title = _("A task failed: %(reason)s", reason=summary)
        add(task.project_id, "failure", title, f"/p/{task.project_id}/tasks/{task.id}", ref=task.id)
