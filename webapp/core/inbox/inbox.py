"""Whatever needs a person: plans that wait, runs that failed, and what other nouns add."""

from collections import Counter
from typing import Any

from sqlalchemy import ForeignKey, Index, Select, case, delete, func, select, true
from sqlalchemy.orm import Mapped, mapped_column

from webapp.core.accounts.access import Actor, Right
from webapp.core.agents import roster
from webapp.core.chats import audience, plans, tasks
from webapp.core.chats.plans import Plan, PlanStatus
from webapp.core.chats.tasks import Task, TaskRow
from webapp.core.tools import tool_list
from webapp.infra.db import store
from webapp.infra.db.columns import Base, InProject, Json, Now, Serial
from webapp.infra.signals import IsolatedSignal
from webapp.infra.text import i18n
from webapp.infra.text.i18n import _

BADGE_LIMIT = 99
NEEDS_ANSWER = ("plan", "access")  # kinds that stay until they are answered


class InboxItem(Base):
    """A row exists while its matter is open."""

    __tablename__ = "inbox"
    __table_args__ = (
        Index(None, "project_id", "id"),
        Index(None, "project_id", "kind"),
        Index(None, "admins_only"),
        Index(None, "user_id"),
        Index(None, "ref"),
        {"sqlite_autoincrement": True},
    )

    id: Mapped[Serial]
    project_id: Mapped[InProject]
    # For this person alone. With `admins_only`, it is for administrators instead, and about this person's own chat.
    user_id: Mapped[int | None] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"))
    admins_only: Mapped[bool]
    kind: Mapped[str]  # plan, failure, ...
    ref: Mapped[str | None]  # the id of the thing that it is about
    wording: Mapped[Any] = mapped_column(Json)
    link: Mapped[str]  # a path on this site
    created_at: Mapped[Now]

    @property
    def title(self) -> str:
        return i18n.unpack(self.wording)


item_added = IsolatedSignal[[InboxItem]]()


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
        item_added.send(item)
    return item


def resolve(ref: str) -> None:
    store.execute(delete(InboxItem).where(InboxItem.ref == ref))


def resolve_all(refs: Select[Any]) -> None:
    store.execute(delete(InboxItem).where(InboxItem.ref.in_(refs)))


def _visible_to(actor: Actor, *kinds: str) -> Any:
    """The project's items, and the person's own from any project. Without `kinds`, those of every kind."""
    shared = (InboxItem.project_id == actor.project_id) & InboxItem.user_id.is_(None) & ~InboxItem.admins_only
    if not audience.sees_outsiders(actor):
        shared &= (
            ~select(Task.id).where(Task.id == InboxItem.ref, ~tasks.visible_to(actor)).correlate(InboxItem).exists()
        )
    if actor.only_chats:  # who does not look after the project's runs
        shared &= InboxItem.ref.in_(plans.select_for_chatter(actor))
    if actor.can(Right.WRITE_SYSTEM):  # requests for access wait for an administrator, wherever that person works
        shared |= InboxItem.admins_only == true()
    seen = shared | ((InboxItem.user_id == actor.user_id) & ~InboxItem.admins_only) if actor.user_id else shared
    return seen & InboxItem.kind.in_(kinds) if kinds else seen


def select_rows(actor: Actor, *kinds: str) -> Select[Any, Any, Any]:
    """Questions first, then the newest. Failures with one cause share a row: the last, how many, its request."""
    alike = (InboxItem.wording, case((InboxItem.kind == "failure", 0), else_=InboxItem.id))
    newest = select(func.max(InboxItem.id).label("id"), func.count().label("times"))
    groups = newest.where(_visible_to(actor, *kinds)).group_by(*alike).subquery()
    request = select(func.substr(Task.content, 1, 200)).where(Task.id == InboxItem.ref)  # a join would read every task
    return (
        select(InboxItem, groups.c.times, request.scalar_subquery())
        .join_from(InboxItem, groups, groups.c.id == InboxItem.id)
        .order_by(InboxItem.kind.not_in(NEEDS_ANSWER), InboxItem.id.desc())
    )


def counts(actor: Actor, *kinds: str) -> Counter[str]:
    by_kind = select(InboxItem.kind, func.count()).where(_visible_to(actor, *kinds)).group_by(InboxItem.kind)
    return Counter(dict(store.rows(by_kind)))


def count(actor: Actor) -> int:
    """For a badge: it stops at one more than `BADGE_LIMIT`."""
    some = select(InboxItem.id).where(_visible_to(actor)).limit(BADGE_LIMIT + 1)
    return store.scalars(select(func.count()).select_from(some.subquery()))[0]


def revision(actor: Actor) -> tuple[int, int | None]:
    """It changes whenever an item comes or goes, since ids are never used again."""
    return tuple(store.rows(select(func.count(), func.max(InboxItem.id)).where(_visible_to(actor)))[0])


def dismiss(actor: Actor, item_id: int) -> None:
    """Clear a row of `listing`, with the earlier failures that it stands for."""
    cause = select(InboxItem.wording).where(_visible_to(actor, "failure"), InboxItem.id == item_id).correlate(None)
    alike = (InboxItem.id < item_id) & (InboxItem.wording == cause.scalar_subquery())
    _clear(actor, _visible_to(actor), (InboxItem.id == item_id) | alike)


def dismiss_all(actor: Actor, through: int, *kinds: str) -> None:
    """What came after `through` stays, since the person has not seen it."""
    _clear(actor, _visible_to(actor, *kinds), InboxItem.id <= through)


def _clear(actor: Actor, *conditions: Any) -> None:
    """A viewer clears only their own."""
    to_delete = delete(InboxItem).where(*conditions, InboxItem.kind.not_in(NEEDS_ANSWER))
    store.execute(to_delete if actor.can(Right.WRITE) else to_delete.where(InboxItem.user_id.is_not(None)))


def add_plan(plan: Plan) -> None:
    names = {"agent": roster.title_of(plan.project_id, plan.agent_name), "title": _subject_of(plan)}
    if plans.is_question(plan.call):
        title = _("%(agent)s has a question, and waits for the answer.", agent=names["agent"])
    else:
        title = _("%(agent)s asks for approval: %(title)s", **names)
    owner_id = tasks.reload(plan.task_id).channel.scope.owner_id
    add(plan.project_id, "plan", title, f"/p/{plan.project_id}/plans/{plan.id}", ref=plan.id, user_id=owner_id)


def resolve_plan(plan: Plan) -> None:
    resolve(plan.id)
    if plan.status == PlanStatus.EXPIRED:
        names = {"agent": roster.title_of(plan.project_id, plan.agent_name), "title": _subject_of(plan)}
        title = _("Nobody answered %(agent)s in time, so it stopped: %(title)s", **names)
        add_for_task(tasks.reload(plan.task_id), title)


def _subject_of(plan: Plan) -> str:
    return tool_list.labels().get(plan.title, plan.title) if plan.call else plan.title


def add_failure(task: TaskRow, summary: str) -> None:
    """A schedule reports its own failures, under its name."""
    if task.status == tasks.Status.FAILED and task.source != tasks.Source.SCHEDULE:
        agent = roster.get(task.project_id, task.assignee_id) if task.assignee_id else None
        if agent:
            title = _("A task of %(agent)s failed: %(reason)s", agent=agent.title or agent.name, reason=summary)
        else:
            title = _("A task failed: %(reason)s", reason=summary)
        add_for_task(task, title)


def add_for_task(task: TaskRow, title: str) -> None:
    """For a task that ended unfinished. The item offers to try it again."""
    link = f"/p/{task.project_id}/tasks/{task.id}"
    add(task.project_id, "failure", title, link, ref=task.id, user_id=task.channel.scope.owner_id)
