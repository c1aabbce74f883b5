"""What agents were refused, or are going to need, as requests that an administrator answers."""

import contextlib
from collections.abc import Iterable
from enum import StrEnum

from sqlalchemy import Index, Select, func, select, update
from sqlalchemy.orm import Mapped, mapped_column

from webapp.core.accounts import audit
from webapp.core.accounts.access import Actor, Right
from webapp.core.agents import roster
from webapp.core.agents.tables import Agent
from webapp.core.inbox import inbox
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
    call: Mapped[str | None]  # the refused call; None when the agent's instructions name the site
    task_id: Mapped[str | None]  # in which that call was made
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
) -> list[AccessRequest]:
    """One request for each thing, however often it is refused."""
    requests = []
    for category, value in list(dict.fromkeys(wanted))[:MAX_AT_ONCE]:
        with contextlib.suppress(Invalid), store.transaction():
            value = whitelist.normalize(category, value)
            if value in (hosts.ANY, "/"):  # everything is never one click away
                continue
            if request := _find_existing(project_id, category, value) or _add(
                AccessRequest(
                    project_id=project_id, category=category, value=value, agent_name=agent_name, task_id=task_id
                ),
                call,
            ):
                requests.append(request)
    return requests


def ask_for_sites(project_id: str, agent_name: str, text: str) -> list[AccessRequest]:
    """Asks for the sites that a text names, and that the project's agents may not visit yet."""
    lacking = [site for site, allowed in sites.named_in(project_id, text).items() if not allowed]
    return ask(project_id, agent_name, ((Category.HTTP, site) for site in lacking))


def list_waiting(actor: Actor) -> list[AccessRequest]:
    actor.require(Right.READ)
    return store.scalars(_select_with_status(actor.project_id, Status.WAITING).order_by(AccessRequest.created_at))


def list_by_ids(actor: Actor, ids: list[str]) -> list[AccessRequest]:
    actor.require(Right.READ)
    wanted = (AccessRequest.project_id == actor.project_id, AccessRequest.id.in_(ids[:MAX_AT_ONCE]))
    return store.scalars(select(AccessRequest).where(*wanted).order_by(AccessRequest.created_at))


def get(actor: Actor, request_id: str) -> AccessRequest:
    if not (found := list_by_ids(actor, [request_id])):
        raise NotFound(_("There is no such request."))
    return found[0]


def answer(actor: Actor, request_id: str, *, allow: bool) -> AccessRequest:
    """Allowing covers this project only."""
    actor.require(Right.WRITE_SYSTEM)
    with store.transaction():
        request = get(actor, request_id)
        if allow:
            for value in request.grants:
                whitelist.add(actor, Category(request.category), value)
            _close(request, Status.ALLOWED)
        elif request.status == Status.WAITING:
            _close(request, Status.DECLINED)
            audit.record(actor, "access.declined", f"{request.category}: {request.value}")
    return request


def _select_with_status(project_id: str, status: Status) -> Select[AccessRequest]:
    return select(AccessRequest).filter_by(project_id=project_id, status=status)


def _find_existing(project_id: str, category: Category, value: str) -> AccessRequest | None:
    recently = AccessRequest.answered_at > clock.now() - DECLINED_FOR_DAYS * clock.DAY
    same = {"category": category, "value": value}
    return store.first(_select_with_status(project_id, Status.WAITING).filter_by(**same)) or store.first(
        _select_with_status(project_id, Status.DECLINED).filter_by(**same).where(recently)
    )


def _add(request: AccessRequest, call: str | None) -> AccessRequest | None:
    project_id = request.project_id
    count = select(func.count()).select_from(_select_with_status(project_id, Status.WAITING).subquery())
    if store.scalars(count)[0] >= MAX_WAITING:
        return None
    request.call = call and texts.truncate(call, MAX_CALL)
    store.save(request)
    link = f"/p/{project_id}/requests/{request.id}"
    title = request.title(roster.title_of(project_id, request.agent_name))
    inbox.add(project_id, "access", title, link, ref=request.id, admins_only=True)
    return request


def _close(request: AccessRequest, status: Status) -> None:
    request.status, request.answered_at = status, clock.now()
    store.save(request)
    inbox.resolve(request.id)


def allow_matching(entry: whitelist.WhitelistEntry) -> None:
    met = select(AccessRequest).filter_by(status=Status.WAITING, category=entry.category, value=entry.value)
    for request in store.scalars(met.filter_by(project_id=entry.project_id) if entry.project_id else met):
        _close(request, Status.ALLOWED)


def forget_calls(task_ids: list[str]) -> None:
    store.execute(update(AccessRequest).where(AccessRequest.task_id.in_(task_ids)).values(call=""))


def ask_for_agent(agent: Agent) -> None:
    """Schedules are saved as part of their agent, so this covers them too."""
    if agent.archived_at is None:
        ask_for_sites(agent.project_id, agent.name, sites.text_of(agent))
