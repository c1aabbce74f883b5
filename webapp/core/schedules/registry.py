"""Finding schedules, turning them on and off, and keeping them in step with their agents."""

import itertools
from typing import Any

from sqlalchemy import Select, func, select
from sqlalchemy.orm import aliased

from webapp.core.accounts import audit
from webapp.core.accounts.access import Actor, Right
from webapp.core.agents.tables import Agent
from webapp.core.chats.tasks import Task
from webapp.core.schedules.tables import Execution, Outcome, Schedule, own_channel
from webapp.core.workspaces import sessions
from webapp.infra import clock, cron
from webapp.infra.db import store
from webapp.infra.db.columns import new_id
from webapp.infra.errors import Conflict, NotFound
from webapp.infra.text.i18n import _


def _live(project_id: str) -> Select[Schedule]:
    return select(Schedule).filter_by(project_id=project_id, archived=False).order_by(Schedule.agent_name, Schedule.key)


def select_all(project_id: str) -> Select[Any, Any]:
    """Each schedule, with the last of its runs that has ended, or None."""
    run = aliased(Execution)
    last = select(func.max(run.id)).where(
        run.schedule_id == Schedule.id, run.outcome.in_((Outcome.SUCCESS, Outcome.FAILED, Outcome.STOPPED))
    )
    return _live(project_id).add_columns(Execution).outerjoin(Execution, Execution.id == last.scalar_subquery())


def get(project_id: str, schedule_id: str) -> Schedule:
    if schedule := store.first(_live(project_id).where(Schedule.id == schedule_id)):
        return schedule
    raise NotFound(_("This schedule does not exist. It may have been deleted, or its agent archived."))


def get_by_name(project_id: str, name: str) -> Schedule:
    """By `agent:id`, or by an id that only one agent uses."""
    agent_name, _colon, key = name.partition(":")
    found = store.scalars(_live(project_id).filter_by(agent_name=agent_name, key=key))
    found = found or store.scalars(_live(project_id).filter_by(key=name).limit(2))
    if not found:
        raise NotFound(_("There is no schedule “%(name)s”.", name=name[:200]))
    if len(found) > 1:
        example = found[0].full_id
        raise Conflict(_("Several agents have this schedule. Name the agent too, as in %(example)s.", example=example))
    return found[0]


def select_history(schedule: Schedule) -> Select[Execution]:
    return select(Execution).filter_by(schedule_id=schedule.id).order_by(Execution.id.desc())


def select_history_with_status(schedule: Schedule) -> Select[Execution, str]:
    """With each task's status, which tells whether a run that has not ended is waiting."""
    return select_history(schedule).add_columns(Task.status).outerjoin(Task, Task.id == Execution.task_id)


def list_keys(project_id: str, agent_name: str) -> list[str]:
    """Also those of schedules that a restored version would bring back."""
    return store.scalars(select(Schedule.key).filter_by(project_id=project_id, agent_name=agent_name))


def list_left_out(agent: Agent, entries: list[dict[str, Any]]) -> list[Schedule]:
    """The schedules that would stop if AGENT.md listed only these."""
    kept = [entry["id"] for entry in entries]
    return store.scalars(_live(agent.project_id).where(Schedule.agent_id == agent.id, Schedule.key.not_in(kept)))


def list_finished(schedule: Schedule, limit: int, *, newest_task: str | None = None) -> list[Execution]:
    found = select_history(schedule).where(Execution.outcome != Outcome.RUNNING).limit(limit)
    if newest_task:
        found = found.where(Execution.id <= (store.first(select(Execution.id).filter_by(task_id=newest_task)) or 0))
    return store.scalars(found)


def set_enabled(actor: Actor, schedule: Schedule, on: bool) -> None:
    """A schedule that is turned on again makes up for nothing that fell while it was off."""
    actor.require(Right.WRITE_AGENTS)
    with store.transaction():
        for current in store.scalars(select(Schedule).filter_by(id=schedule.id, enabled=not on).with_for_update()):
            current.enabled = on
            current.next_run_at = _next_run(current)
            store.save(current)
            audit.record(actor, "schedule.turned_on" if on else "schedule.turned_off", current.full_id)


def sync_with_agent(agent: Agent) -> None:
    """A schedule that AGENT.md no longer lists keeps its history and its switch, in case it comes back."""
    stored = store.scalars(select(Schedule).filter_by(agent_id=agent.id).order_by(Schedule.archived).with_for_update())
    listed = []
    for entry in agent.profile["schedules"]:
        schedule = _match(stored, entry) or Schedule(channel_id=new_id(), archived=True)
        was_archived = schedule.archived
        listed.append(_synced(schedule, agent, entry))
        if was_archived and not schedule.archived:
            sessions.hand_over_key(own_channel(schedule), agent.name, schedule.key)
    for schedule in set(stored).difference(listed):
        schedule.archived, schedule.next_run_at = True, None
    store.save(*stored, *listed)


def _match(stored: list[Schedule], entry: dict[str, Any]) -> Schedule | None:
    """An id that returns with another message belongs to a new schedule, which must not get the old conversation."""
    namesakes = [each for each in stored if each.key == entry["id"]]
    same = (each for each in namesakes if each.message == entry["message"])
    return next(itertools.chain(same, (each for each in namesakes if not each.archived)), None)


def _synced(schedule: Schedule, agent: Agent, entry: dict[str, Any]) -> Schedule:
    timing = (schedule.cron, schedule.zone, schedule.enabled, schedule.archived)
    schedule.project_id, schedule.agent_id, schedule.agent_name = agent.project_id, agent.id, agent.name
    schedule.key, schedule.archived = entry["id"], agent.archived_at is not None
    for field in ("name", "cron", "zone", "message", "workspace"):
        setattr(schedule, field, entry[field])
    if schedule.enabled_in_file != entry["enabled"]:
        schedule.enabled_in_file = schedule.enabled = entry["enabled"]
    if timing != (schedule.cron, schedule.zone, schedule.enabled, schedule.archived):
        schedule.next_run_at = _next_run(schedule)
    return schedule


def _next_run(schedule: Schedule) -> int | None:
    runs = schedule.enabled and not schedule.archived
    return cron.parse(schedule.cron, schedule.zone).after(clock.now()) if runs else None
