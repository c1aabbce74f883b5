"""What agents were refused, or are going to need, as requests that an administrator answers."""

import contextlib
from collections.abc import Iterable
from enum import StrEnum

from sqlalchemy import ColumnElement, Index, Select, delete, func, select, true, update
from sqlalchemy.orm import Mapped, mapped_column

from webapp.core.accounts import audit
from webapp.core.accounts.access import Actor, Right
from webapp.core.agents import roster
from webapp.core.agents.tables import Agent
from webapp.core.chats import tasks
from webapp.core.inbox import inbox, waits
from webapp.core.inbox.waits import Wait
from webapp.core.tools import sites, whitelist
from webapp.core.tools.whitelist import Category
from webapp.infra import clock, hosts
from webapp.infra.db import store
from webapp.infra.db.columns import Base, InProject, Now, Uuid
from webapp.infra.errors import Invalid, NotFound
from webapp.infra.text import texts
from webapp.infra.text.i18n import _

MAX_AT_ONCE = 10
MAX_WAITING = 100
MAX_CALL = 200_000  # characters
DECLINED_FOR_DAYS = 7  # for which something that was declined is not asked again


class Status(StrEnum):
    WAITING = "waiting"
    ALLOWED = "allowed"
    DECLINED = "declined"


class AccessRequest(Base):
    __tablename__ = "access_requests"
    __table_args__ = (Index(None, "project_id", "status", "value"), Index(None, "task_id"))

    id: Mapped[Uuid]
    project_id: Mapped[InProject]
    category: Mapped[str]
    value: Mapped[str]
    agent_name: Mapped[str]
    call: Mapped[str | None]  # the refused call; None when instructions name the site, or a personal chat asks
    task_id: Mapped[str | None]  # in which that call was made
    owner_id: Mapped[int | None]  # of the personal chat that raised it; only that person and administrators see it
    status: Mapped[str] = mapped_column(default=Status.WAITING)
    created_at: Mapped[Now]
    answered_at: Mapped[int | None]

    def title(self, agent_title: str) -> str:
        names = {"agent": agent_title, "value": self.value}
        if self.category == Category.HTTP:
            return _("%(agent)s asks to visit %(value)s", **names)
        if self.category == Category.SHELL:
            return _("%(agent)s asks to run the command %(value)s", **names)
        return _("%(agent)s asks to read and change %(value)s", **names)

    @property
    def grants(self) -> list[str]:
        return sites.with_and_without_www(self.value) if self.category == Category.HTTP else [self.value]


def ask(
    project_id: str,
    agent_name: str,
    wanted: Iterable[tuple[Category, str]],
    call: str | None = None,
    task_id: str | None = None,
    owner_id: int | None = None,
) -> list[AccessRequest]:
    """One request for each thing, however often it is refused. `owner_id` is that of the task's personal chat."""
    requests = []
    origin = (
        {"owner_id": owner_id} if owner_id else {"call": call and texts.truncate(call, MAX_CALL), "task_id": task_id}
    )
    for category, value in list(dict.fromkeys(wanted))[:MAX_AT_ONCE]:
        with contextlib.suppress(Invalid), store.transaction():
            value = whitelist.normalize(category, value)
            if value in (hosts.ANY, "/"):  # everything is never one click away
                continue
            if request := _find_existing(project_id, category, value, owner_id) or _add(
                AccessRequest(project_id=project_id, category=category, value=value, agent_name=agent_name, **origin)
            ):
                requests.append(request)
                if task_id:
                    waits.add(request.id, task_id)
    return requests


def ask_for_sites(project_id: str, agent_name: str, text: str) -> list[AccessRequest]:
    """Asks for the sites that a text names, and that the project's agents may not visit yet."""
    lacking = [site for site, allowed in sites.named_in(project_id, text).items() if not allowed]
    return ask(project_id, agent_name, ((Category.HTTP, site) for site in lacking))


def is_administrator(actor: Actor) -> bool:
    return actor.can(Right.WRITE_SYSTEM) and not actor.key_id


def _select_visible(actor: Actor) -> Select[AccessRequest]:
    actor.require(Right.READ)
    seen = true() if is_administrator(actor) else _is_shared_or_of(actor.user_id)
    return select(AccessRequest).filter_by(project_id=actor.project_id).where(seen).order_by(AccessRequest.created_at)


def _is_shared_or_of(user_id: int | None) -> ColumnElement[bool]:
    return AccessRequest.owner_id.is_(None) | (AccessRequest.owner_id == user_id)


def list_waiting(actor: Actor) -> list[AccessRequest]:
    return store.scalars(_select_visible(actor).filter_by(status=Status.WAITING))


def list_by_ids(actor: Actor, ids: list[str]) -> list[AccessRequest]:
    return store.scalars(_select_visible(actor).where(AccessRequest.id.in_(ids[:MAX_AT_ONCE])))


def get(actor: Actor, request_id: str) -> AccessRequest:
    if not (found := list_by_ids(actor, [request_id])):
        raise NotFound(_("There is no such request."))
    return found[0]


def answer(actor: Actor, request_id: str, *, allow: bool) -> AccessRequest:
    """Allowing covers this project only."""
    actor.require(Right.WRITE_SYSTEM)
    with store.transaction():
        store.advisory_lock(f"access/{actor.project_id}")  # two administrators may answer at once
        request = get(actor, request_id)
        if allow:
            for value in request.grants:
                whitelist.add(actor, Category(request.category), value)
            _close(request, Status.ALLOWED)
        elif request.status == Status.WAITING:
            _close(request, Status.DECLINED)
            subject = request.category if request.owner_id else f"{request.category}: {request.value}"
            audit.record(actor, "access.declined", subject)
    return request


def _select_with_status(project_id: str, status: Status) -> Select[AccessRequest]:
    return select(AccessRequest).filter_by(project_id=project_id, status=status)


def _find_existing(project_id: str, category: Category, value: str, owner_id: int | None) -> AccessRequest | None:
    """The row is locked, so that an answer at this moment cannot miss the task that joins it."""
    recently = AccessRequest.answered_at > clock.now() - DECLINED_FOR_DAYS * clock.DAY
    same = (AccessRequest.category == category, AccessRequest.value == value, _is_shared_or_of(owner_id))
    waiting = _select_with_status(project_id, Status.WAITING).where(*same)
    declined = _select_with_status(project_id, Status.DECLINED).where(*same, recently)
    return store.first(waiting.with_for_update()) or store.first(declined.with_for_update())


def _add(request: AccessRequest) -> AccessRequest | None:
    project_id = request.project_id
    count = select(func.count()).select_from(_select_with_status(project_id, Status.WAITING).subquery())
    if store.scalars(count)[0] >= MAX_WAITING:
        return None
    store.save(request)
    link = f"/p/{project_id}/requests/{request.id}"
    title = request.title(roster.title_of(project_id, request.agent_name))
    inbox.add(project_id, "access", title, link, ref=request.id, user_id=request.owner_id, admins_only=True)
    return request


def _close(request: AccessRequest, status: Status) -> None:
    request.status, request.answered_at = status, clock.now()
    store.save(request)
    inbox.resolve(request.id)
    if status == Status.ALLOWED:
        waits.make_due(request.id)


def allow_matching(entry: whitelist.WhitelistEntry) -> None:
    met = select(AccessRequest).filter_by(status=Status.WAITING, category=entry.category, value=entry.value)
    for request in store.scalars(met.filter_by(project_id=entry.project_id) if entry.project_id else met):
        _close(request, Status.ALLOWED)


def forget_calls(task_ids: list[str]) -> None:
    """A request from personal chats goes altogether, with the last task that waited on it."""
    store.execute(update(AccessRequest).where(AccessRequest.task_id.in_(task_ids)).values(call=""))
    waited_on = AccessRequest.id.in_(select(Wait.request_id).where(Wait.task_id.in_(task_ids)))
    personal = store.scalars(select(AccessRequest.id).where(waited_on, AccessRequest.owner_id.is_not(None)))
    store.execute(delete(Wait).where(Wait.task_id.in_(task_ids)))
    is_needed = select(Wait.task_id).where(Wait.request_id == AccessRequest.id).exists()
    for request_id in store.scalars(select(AccessRequest.id).where(AccessRequest.id.in_(personal), ~is_needed)):
        store.execute(delete(AccessRequest).filter_by(id=request_id))
        inbox.resolve(request_id)


def hidden_calls(actor: Actor, requests: Iterable[AccessRequest]) -> set[str]:
    """The ids of the tasks behind these requests whose words the actor may not read."""
    behind = tasks.Task.id.in_([request.task_id for request in requests if request.task_id])
    return set(store.scalars(select(tasks.Task.id).where(behind, ~tasks.visible_to(actor))))


def ask_for_agent(agent: Agent) -> None:
    """Schedules are saved as part of their agent, so this covers them too."""
    if agent.archived_at is None:
        ask_for_sites(agent.project_id, agent.name, sites.text_of(agent))
