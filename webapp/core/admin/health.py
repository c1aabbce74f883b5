"""The state of the installation, as readiness, metrics, the status page and `doctor` report it."""

import shutil
from typing import Any, NamedTuple

import redis
from sqlalchemy import func, select

from webapp.core.accounts.projects import Project
from webapp.core.admin import workers
from webapp.core.chats.channels import Channel
from webapp.core.chats.plans import Plan, PlanStatus
from webapp.core.chats.tasks import FINAL, Task
from webapp.infra import clock
from webapp.infra.db import store
from webapp.infra.process.config import settings
from webapp.infra.redis import bus, job_queue

LOW_DISK_BYTES = 500_000_000


class Queue(NamedTuple):
    project_id: str
    name: str
    running: int
    waiting: int
    waiting_since: int | None


def readiness() -> dict[str, bool]:
    """Whether each part that a task needs is there."""
    try:
        database, worker = True, workers.any_alive()
    except Exception:  # whatever the reason, the database is of no use now
        database = worker = False
    return {"database": database, "redis": is_redis_up(), "workers": worker}


def is_redis_up() -> bool:
    try:
        return bool(bus.client().ping())
    except redis.RedisError:
        return False


def jobs_in_redis() -> int:
    with bus.best_effort():
        return job_queue.queue().count
    return 0


def free_disk() -> int:
    return shutil.disk_usage(settings().data).free


def queues() -> list[Queue]:
    """The projects that have tasks in line, the longest line first."""
    held = Channel.task_id.is_not_distinct_from(Task.id)
    figures = (func.count().filter(held), func.count().filter(~held), func.min(Task.queued_at).filter(~held))
    queued = select(Project.id, Project.name, *figures).join(Task, Task.project_id == Project.id)
    queued = queued.join(Channel, Channel.id == Task.channel_id).where(Task.queued_at.is_not(None))
    return [Queue(*row) for row in store.rows(queued.group_by(Project.id).order_by(func.count().desc()))]


def awaiting_approval() -> int:
    return store.scalars(select(func.count()).where(Plan.status == PlanStatus.PROPOSED))[0]


def recent_outcomes(seconds: int) -> dict[str, int]:
    """How the tasks that were sent lately have ended."""
    # Naming every project lets the database use the index that begins with the project.
    recent = (Task.project_id.in_(select(Project.id)), Task.created_at > clock.now() - seconds * clock.SECOND)
    counted: Any = store.rows(
        select(Task.status, func.count()).where(*recent, Task.status.in_(FINAL)).group_by(Task.status)
    )
    return dict.fromkeys(map(str, FINAL), 0) | dict(counted)
