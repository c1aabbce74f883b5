from typing import Any

from flask import Response, g
from pydantic import BaseModel

from webapp.api.inputs import read_json, read_query
from webapp.api.policies import management_blueprint
from webapp.api.responses import ok
from webapp.core.accounts.access import Right
from webapp.core.chats import long_polling, tasks
from webapp.core.schedules import firing, registry
from webapp.core.schedules.tables import Execution, Outcome, Schedule, own_channel
from webapp.infra import clock
from webapp.infra.db import store
from webapp.infra.errors import Upstream
from webapp.infra.text.i18n import translate
from webapp.web.guards import needs

MAX_EXECUTIONS = 100

bp = management_blueprint("schedules_api")


class Switch(BaseModel):
    enabled: bool


class Limit(BaseModel):
    limit: int = MAX_EXECUTIONS


@bp.get("/schedules")
@needs(Right.READ_AGENTS)
def index() -> Response:
    return _all()


@bp.put("/schedules/<name>")
@needs(Right.WRITE_AGENTS)
def switch(name: str) -> Response:
    registry.set_enabled(g.actor, registry.get_by_name(g.actor.project_id, name), read_json(Switch).enabled)
    return _all()


@bp.get("/schedules/<name>/executions")
@needs(Right.READ_AGENTS)
def executions(name: str) -> Response:
    schedule, limit = registry.get_by_name(g.actor.project_id, name), read_query(Limit).limit
    found = registry.list_finished(schedule, limit if 0 < limit < MAX_EXECUTIONS else MAX_EXECUTIONS)
    return ok([_execution(schedule, each) for each in found])


@bp.post("/schedules/<name>/run")
@needs(Right.WRITE_AGENTS)
def run(name: str) -> Response:
    schedule = registry.get_by_name(g.actor.project_id, name)
    task = long_polling.wait_for_task(firing.run_now(g.actor, schedule, attended=False))
    found = registry.list_finished(schedule, MAX_EXECUTIONS, newest_task=task.id)
    if task.status != tasks.Status.COMPLETED:
        raise Upstream((found and found[0].error) or task.result_summary or "")
    return ok([_execution(schedule, each) for each in found])


def _all() -> Response:
    return ok([_schedule(row.Schedule, row.Execution) for row in store.rows(registry.select_all(g.actor.project_id))])


def _schedule(schedule: Schedule, last: Execution | None) -> dict[str, Any]:
    return {
        "taskId": schedule.full_id,
        "scheduleId": schedule.id,
        "profileName": schedule.agent_name,
        "key": schedule.key,
        "name": schedule.name or schedule.key,
        "cron": schedule.cron,
        "zone": schedule.zone,
        "message": schedule.message,
        "workspace": schedule.workspace,
        "enabled": schedule.enabled,
        "nextRunAt": clock.iso(schedule.next_run_at, "seconds"),
        "lastRunAt": last and clock.iso(last.started_at),
        "lastStatus": last and _status(last),
        "runCount": schedule.run_count,
    }


def _status(execution: Execution) -> str:
    """The published API has no status for a run that was stopped."""
    return Outcome.FAILED if execution.outcome == Outcome.STOPPED else execution.outcome


def _execution(schedule: Schedule, execution: Execution) -> dict[str, Any]:
    return {
        "taskId": schedule.full_id,
        "scheduleId": schedule.id,
        "sessionId": own_channel(schedule).key,
        "runId": execution.task_id,
        "dueAt": clock.iso(execution.due_at, "seconds"),
        "startedAt": clock.iso(execution.started_at),
        "status": _status(execution),
        "success": execution.outcome == Outcome.SUCCESS,
        "errorMessage": execution.error and translate(execution.error),
        "durationMs": execution.duration // 1000,
    }
