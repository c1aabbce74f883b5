"""What the lists of a project's work show beside their rows, and its recent work in figures."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, func, select

from webapp.core.agents.tables import Agent
from webapp.core.chats import events
from webapp.core.chats.channels import Channel
from webapp.core.chats.event_types import Event
from webapp.core.chats.events import EventRow
from webapp.core.chats.tasks import Status, Task
from webapp.core.schedules.tables import Schedule
from webapp.core.workspaces.workspaces import Workspace
from webapp.infra.db import store


class Names(NamedTuple):
    """By id. Archived agents and deleted workspaces are here too."""

    agents: dict[str, str]
    workspaces: dict[str, Workspace]


def names_in(project_id: str, rows: Iterable[Mapping[str, Any]]) -> Names:
    """The agents and workspaces that these tasks, plans or messages mention."""
    ids = {row.get(name) for row in rows for name in ("agent_id", "assignee_id", "workspace_id")} - {None}
    agents = select(Agent.id, Agent.title, Agent.name).where(Agent.project_id == project_id, Agent.id.in_(ids))
    workspaces = select(Workspace).where(Workspace.project_id == project_id, Workspace.id.in_(ids))
    return Names(
        {agent.id: agent.title or agent.name for agent in store.rows(agents)},
        {workspace.id: workspace for workspace in store.scalars(workspaces)},
    )


def failure_reasons(tasks: Iterable[Mapping[str, Any]]) -> dict[str, str]:
    """By task id. Unlike a task's summary, its last event can be translated."""
    failed: ColumnElement[bool] = Task.id.in_([task["task_id"] for task in tasks if task["status"] == Status.FAILED])
    is_last = (EventRow.channel_id == Task.channel_id) & (EventRow.id == Task.last_event_id)
    failed &= Task.last_event_id > select(Channel.floor).where(Channel.id == Task.channel_id).scalar_subquery()
    endings = store.rows(select(*events.COLUMNS).join_from(Task, EventRow, is_last).where(failed))
    return {row.task_id: Event(*row).wording for row in endings}


def task_counts(project_id: str, since: int) -> Counter[str]:
    """By status. Naming every status lets the index alone give the answer."""
    recent = (Task.project_id == project_id, Task.status.in_(list(Status)), Task.created_at >= since)
    return Counter(dict(store.rows(select(Task.status, func.count()).where(*recent).group_by(Task.status))))


def next_runs(project_id: str, limit: int) -> list[Schedule]:
    coming = select(Schedule).filter_by(project_id=project_id, enabled=True, archived=False)
    return store.scalars(coming.where(Schedule.next_run_at.is_not(None)).order_by(Schedule.next_run_at).limit(limit))
