"""Turning a schedule into a task, and recording how that went.

The task's end touches only its execution, never the schedule: on PostgreSQL that order of locks could deadlock.
"""

from typing import Any

from sqlalchemy import bindparam, delete, insert, select, update

from webapp.core.accounts import audit
from webapp.core.accounts.access import Actor, Right
from webapp.core.agents import roster
from webapp.core.chats import channels, tasks
from webapp.core.chats.tasks import Source, Task, TaskRow
from webapp.core.inbox import inbox
from webapp.core.schedules.tables import Execution, Outcome, Schedule, own_channel, title_of
from webapp.core.workspaces import intake, sessions, workspaces
from webapp.core.workspaces.workspaces import Workspace
from webapp.infra import clock, cron
from webapp.infra.db import store
from webapp.infra.db.query import Query
from webapp.infra.errors import Invalid, Problem
from webapp.infra.text import i18n
from webapp.infra.text.i18n import _

BATCH = 1000
HISTORY_DAYS = 90
DEFAULT_MESSAGE = "It is time for your scheduled work. Follow your instructions."

_THIS = Schedule.id == bindparam("schedule")
_DUE = Query(
    lambda: (
        select(Schedule.__table__)
        .where(Schedule.next_run_at <= bindparam("now"))
        .order_by(Schedule.next_run_at)
        .limit(BATCH)
    )
)
_CLAIM = Query(
    lambda: (
        update(Schedule).where(_THIS, Schedule.next_run_at == bindparam("slot")).values(next_run_at=bindparam("then"))
    )
)
_COUNT = Query(lambda: update(Schedule).where(_THIS).values(run_count=Schedule.run_count + 1))
_RUNNING = Query(
    lambda: (
        select(Execution.id)
        .filter_by(schedule_id=bindparam("schedule"), outcome=Outcome.RUNNING.value)
        .join(Task, (Task.id == Execution.task_id) & Task.last_event_id.is_(None))
        .limit(1)
    )
)
_OUTCOMES: dict[str, Outcome] = {tasks.Status.COMPLETED: Outcome.SUCCESS, tasks.Status.CANCELLED: Outcome.STOPPED}
_FIELDS = ("schedule_id", "task_id", "outcome", "due_at", "started_at", "ended_at", "failure")
_RECORD = Query(lambda: insert(Execution).values({name: bindparam(name) for name in _FIELDS}))
_END = Query(
    lambda: (
        update(Execution)
        .where(Execution.task_id == bindparam("task"))
        .values({name: bindparam(name) for name in ("outcome", "ended_at", "failure")})
    )
)


def due() -> list[Any]:
    return _DUE.all(now=clock.now())


def fire(schedule: Any) -> None:
    """The claim and the task commit together, so a slot makes one task however many workers try, or die trying.

    The next slot counts from now: after downtime, one run stands for all that were missed.
    """
    slot = schedule.next_run_at
    then = cron.parse(schedule.cron, schedule.zone).after(max(slot, clock.now()))
    with store.transaction(durable=False):
        if not _CLAIM.run(schedule=schedule.id, slot=slot, then=then):
            return
        if _RUNNING.first(schedule=schedule.id):
            _record(schedule, Outcome.SKIPPED, slot, failure=_("Skipped, because the run before it had not ended."))
            return
        try:
            _start(Actor.system(schedule.project_id), schedule, slot, attended=True)
        except Problem as problem:
            _record(schedule, Outcome.FAILED, slot, failure=problem.message)
            _report_failure(schedule, problem.message)


def run_now(actor: Actor, schedule: Schedule, *, attended: bool) -> TaskRow:
    """It runs even if the schedule is off, and waits its turn behind a run that is under way."""
    actor.require(Right.WRITE_AGENTS)
    with store.transaction():
        audit.record(actor, "schedule.run", schedule.full_id)
        return _start(actor, schedule, None, attended=attended)


def find_workspace(project_id: str, wanted: str, *, deleted_too: bool = False) -> Workspace | None:
    """By its id, or else by its name."""
    here = select(Workspace).filter_by(project_id=project_id)
    here = here if deleted_too else here.where(Workspace.status != workspaces.DELETED)
    by_name = here.filter_by(name=wanted).order_by(Workspace.created_at)
    return store.first(here.filter_by(id=wanted.lower())) or store.first(by_name)


def workspace_of(project_id: str, wanted: str) -> Workspace:
    if found := find_workspace(project_id, wanted):
        return found
    message = _("The workspace “%(name)s” does not exist. Choose another for this schedule.", name=wanted[:100])
    raise Invalid(message, field="workspace")


def purge_history() -> None:
    old = (Execution.started_at < clock.now() - HISTORY_DAYS * clock.DAY, Execution.outcome != Outcome.RUNNING)
    while store.execute(delete(Execution).where(Execution.id.in_(select(Execution.id).where(*old).limit(BATCH)))):
        pass


def record_end(task: TaskRow, summary: str) -> None:
    if task.source != Source.SCHEDULE:
        return
    outcome = _OUTCOMES.get(task.status, Outcome.FAILED)
    failure = None if outcome == Outcome.SUCCESS else i18n.pack(summary)
    _END.run(task=task.id, outcome=outcome.value, ended_at=task.completed_at, failure=failure)
    if outcome == Outcome.FAILED and (
        schedule := store.first(select(Schedule).join(Execution).where(Execution.task_id == task.id))
    ):
        names = {"name": schedule.title, "agent": roster.title_of(task.project_id, schedule.agent_name)}
        inbox.add_for_task(task, _("The schedule “%(name)s” of %(agent)s failed: %(reason)s", **names, reason=summary))


def forget_failures(task_ids: list[str]) -> None:
    """A reason may quote the chat."""
    store.execute(update(Execution).where(Execution.task_id.in_(task_ids)).values(failure=None))


def _start(actor: Actor, schedule: Any, slot: int | None, *, attended: bool) -> TaskRow:
    _COUNT.run(schedule=schedule.id)
    if schedule.workspace:
        channel = channels.group(schedule.project_id, workspace_of(schedule.project_id, schedule.workspace).id)
    else:
        channel = own_channel(schedule)
        sessions.open_schedule(channel, schedule.agent_name, schedule.key)
    content = schedule.message or DEFAULT_MESSAGE
    task = intake.accept(
        actor,
        channel,
        content,
        source=Source.SCHEDULE,
        attended=attended,
        assignee_id=schedule.agent_id,
        zone=schedule.zone,
    )
    _record(schedule, Outcome.RUNNING, slot, task_id=task.id)
    return task


def _record(
    schedule: Any, outcome: Outcome, slot: int | None, *, task_id: str | None = None, failure: str = ""
) -> None:
    now = clock.now()
    ending = {"ended_at": None, "failure": None} if task_id else {"ended_at": now, "failure": i18n.pack(failure)}
    _RECORD.run(schedule_id=schedule.id, task_id=task_id, outcome=outcome.value, due_at=slot, started_at=now, **ending)


def _report_failure(schedule: Any, why: str) -> None:
    """One Inbox item at a time, however often the schedule fails to start."""
    if not store.first(select(inbox.InboxItem.id).filter_by(ref=schedule.id)):
        title = _("The schedule “%(name)s” could not start. %(why)s", name=title_of(schedule), why=why)
        link = f"/p/{schedule.project_id}/schedules/{schedule.id}"
        inbox.add(schedule.project_id, "failure", title, link, ref=schedule.id)
