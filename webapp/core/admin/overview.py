"""What the lists of a project's work show beside their rows, and its recent work in figures."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, func, select

from webapp.core.accounts.access import Actor, Right
from webapp.core.accounts.members import Member
from webapp.core.accounts.users import User
from webapp.core.agents import roster
from webapp.core.agents.tables import Agent
from webapp.core.chats import events
from webapp.core.chats.channels import Channel, ChannelKind
from webapp.core.chats.event_types import Event
from webapp.core.chats.events import EventRow
from webapp.core.chats.tasks import Status, Task, visible_to
from webapp.core.schedules.tables import Schedule
from webapp.core.workspaces.workspaces import Workspace
from webapp.infra.db import store


class Names(NamedTuple):
    """By id. Archived agents and deleted workspaces are here too."""

    agents: dict[str, str]
    workspaces: dict[str, Workspace]
    senders: dict[str, str]  # by the id of the task
    personal: set[str]  # the ids of the tasks in personal chats


def names_in(project_id: str, rows: Iterable[Mapping[str, Any]]) -> Names:
    """The agents, workspaces and people that these tasks, plans or messages mention."""
    rows = list(rows)
    ids = {row.get(name) for row in rows for name in ("agent_id", "assignee_id", "workspace_id")} - {None}
    agents = select(Agent.id, Agent.title, Agent.name).where(Agent.project_id == project_id, Agent.id.in_(ids))
    workspaces = select(Workspace).where(Workspace.project_id == project_id, Workspace.id.in_(ids))
    senders = select(Task.id, Task.channel_kind, User.name).join_from(Task, User, User.id == Task.user_id)
    sent = store.rows(senders.where(Task.id.in_({row.get("task_id") for row in rows} - {None})))
    return Names(
        {agent.id: agent.title or agent.name for agent in store.rows(agents)},
        {workspace.id: workspace for workspace in store.scalars(workspaces)},
        {task.id: task.name for task in sent},
        {task.id for task in sent if task.channel_kind == ChannelKind.PERSONAL},
    )


def agent_options(actor: Actor, chosen: str | None) -> dict[str, str]:
    """Titles by name, in their order. The agent that was chosen stays on offer after it is archived."""
    actor.require(Right.READ)
    active = store.rows(roster.select_all(actor.project_id).with_only_columns(Agent.name, Agent.title))
    titles = ({chosen: chosen} if chosen else {}) | {agent.name: agent.title or agent.name for agent in active}
    return dict(sorted(titles.items(), key=lambda option: option[1].casefold()))


def person_options(actor: Actor, chosen: int | None) -> dict[int, str]:
    """Names by id, in their order: the members and the actor. Somebody chosen who has left has no name here."""
    actor.require(Right.READ)
    people = select(User.id, User.name).join(Member).where(Member.project_id == actor.project_id)
    names = {user_id: name for user_id, name in ((chosen, ""), (actor.user_id, actor.name)) if user_id}
    return dict(sorted((names | dict(store.rows(people))).items(), key=lambda option: option[1].casefold()))


def failure_reasons(tasks: Iterable[Mapping[str, Any]]) -> dict[str, str]:
    """By task id. Unlike a task's summary, its last event can be translated."""
    failed: ColumnElement[bool] = Task.id.in_([task["task_id"] for task in tasks if task["status"] == Status.FAILED])
    is_last = (EventRow.channel_id == Task.channel_id) & (EventRow.id == Task.last_event_id)
    failed &= Task.last_event_id > select(Channel.floor).where(Channel.id == Task.channel_id).scalar_subquery()
    endings = store.rows(select(*events.COLUMNS).join_from(Task, EventRow, is_last).where(failed))
    return {row.task_id: Event(*row).wording for row in endings}


def task_counts(actor: Actor, since: int) -> Counter[str]:
    """Of the tasks that the actor sees, by status. Naming every status lets the index do the grouping."""
    actor.require(Right.READ)
    recent = (Task.project_id == actor.project_id, Task.status.in_(list(Status)), Task.created_at >= since)
    counted = select(Task.status, func.count()).where(*recent, visible_to(actor))
    return Counter(dict(store.rows(counted.group_by(Task.status))))


def next_runs(project_id: str, limit: int) -> list[Schedule]:
    coming = select(Schedule).filter_by(project_id=project_id, enabled=True, archived=False)
    return store.scalars(coming.where(Schedule.next_run_at.is_not(None)).order_by(Schedule.next_run_at).limit(limit))
