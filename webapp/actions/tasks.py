"""Sending, reading, stopping and retrying tasks."""

from typing import Any, Literal

from pydantic import BaseModel, Field
from typing_extensions import TypedDict

from webapp.actions.base import Limit, PageNumber, Timestamp, Uuid, Wait, action, cursor
from webapp.actions.channels import GROUP, ChannelNames, InChannel, names
from webapp.core import files
from webapp.core.accounts.access import Actor, Right
from webapp.core.builds import runs
from webapp.core.chats import cancellation, events, long_polling, tasks
from webapp.core.chats.event_types import Kind
from webapp.core.chats.filters import EVERYTHING, Filter
from webapp.core.chats.tasks import Source, Status, TaskRow
from webapp.core.inbox import inbox
from webapp.core.workspaces import intake
from webapp.infra import clock
from webapp.infra.errors import Invalid
from webapp.infra.text import locales
from webapp.infra.text.i18n import _


class TaskView(TypedDict):
    task_id: str
    workspace_id: str | None
    channel: str
    agent_id: str | None
    assignee_id: str | None
    source: str
    mode: str
    status: str
    content: str
    plan_id: str | None
    started_at: str | None
    completed_at: str | None
    result_summary: str | None
    metadata: dict[str, Any]
    created_at: str | None
    updated_at: str | None


def view_of(task: TaskRow) -> TaskView:
    return {
        "task_id": task.id,
        "workspace_id": task.workspace_id,
        "channel": task.channel_key,
        "agent_id": task.agent_id,
        "assignee_id": task.assignee_id,
        "source": task.source,
        "mode": task.mode or "auto",
        "status": task.status,
        "content": task.content,
        "plan_id": task.plan_id,
        "started_at": clock.iso(task.started_at),
        "completed_at": clock.iso(task.completed_at),
        "result_summary": task.result_summary,
        "metadata": task.extra,
        "created_at": clock.iso(task.created_at),
        "updated_at": clock.iso(task.updated_at),
    }


def _source(actor: Actor) -> Source:
    return Source.API if actor.key_id else Source.PAGE


class NewTask(InChannel):
    content: str = Field(min_length=1, description="Up to 1 MB.")
    mode: Literal["plan", "auto"] | None = Field(None, description="Leave it out to follow the defaults.")
    metadata: dict[str, Any] | None = None
    reply_to: Uuid | None = Field(None, description="A message of the group chat. Its agent answers.")
    attachments: list[str] = Field(default_factory=list, max_length=20, description="Paths of the workspace's files.")
    zone: str | None = Field(None, description="The sender's time zone, such as Asia/Tokyo.")


class Accepted(ChannelNames):
    task_id: str
    status: str
    agent_id: str | None
    mode: str
    plan_mode_enabled: bool
    message_db_id: str
    created_at: str | None


@action("POST", "/tasks", Right.CHAT, _("The task was dispatched."))
def create_task(actor: Actor, form: NewTask, idempotency_key: str | None = None) -> Accepted:
    """Send a task

    An unknown workspace is created, and an archived or deleted one becomes active. Requests with the same
    `Idempotency-Key` header make one task.
    """
    channel = form.to_ref(actor.project_id)
    if form.reply_to and form.channel != GROUP:
        raise Invalid(_("reply_to: this works in the work-group channel only."), field="reply_to")
    if form.zone and form.zone not in locales.zones():
        raise Invalid(_("zone: this is not the name of a time zone."), field="zone")
    if missing := [path for path in form.attachments if not files.find(channel.scope, path)]:
        raise Invalid(_("attachments: the workspace has no file %(path)s.", path=missing[0]), field="attachments")
    task = intake.accept(
        actor,
        channel,
        form.content,
        source=_source(actor),
        mode=form.mode,
        reply_to=form.reply_to,
        attachments=form.attachments,
        metadata=form.metadata,
        idempotency_key=idempotency_key,
        zone=form.zone,
    )
    return {
        **names(form, channel),
        "task_id": task.id,
        "status": task.status,
        "agent_id": task.agent_id,
        "mode": task.mode or "auto",
        "plan_mode_enabled": task.plan_mode,
        "message_db_id": task.id,
        "created_at": clock.iso(task.created_at),
    }


class TaskQuery(BaseModel):
    workspace_id: Uuid | None = None
    status: Status | None = None
    page: PageNumber = 1
    limit: Limit = 20
    before: Timestamp | None = Field(None, description="`next_before` of the previous page. It overrides `page`.")


class TaskPage(TypedDict):
    tasks: list[TaskView]
    has_more: bool
    next_before: str | None
    page: int
    limit: int


@action("GET", "/tasks", Right.READ, _("Here are the tasks."))
def list_tasks(actor: Actor, form: TaskQuery) -> TaskPage:
    """List tasks

    Newest first. A key sees the tasks that it sent.
    """
    return page_of(actor, form, EVERYTHING)


def page_of(actor: Actor, form: TaskQuery, only: Filter) -> TaskPage:
    found, more = tasks.list_page(
        actor,
        only=only,
        workspace_id=form.workspace_id,
        status=form.status,
        before=form.before,
        offset=(form.page - 1) * form.limit if form.before is None else 0,
        limit=form.limit,
    )
    older = cursor(found[-1].created_at) if more else None
    views = list(map(view_of, found))
    return {"tasks": views, "has_more": more, "next_before": older, "page": form.page, "limit": form.limit}


class WaitQuery(BaseModel):
    wait: Wait = 0


class ActiveRun(TypedDict):
    agent_id: str | None
    tool_name: str | None
    started_at: str | None
    updated_at: str | None


class TaskDetail(TaskView):
    active_run: ActiveRun | None


@action("GET", "/tasks/<task_id>", Right.READ, _("Here is the task's status."))
def get_task(actor: Actor, form: WaitQuery, task_id: str) -> TaskDetail:
    """Get a task

    With `wait`, the answer is held back until the task ends or needs approval.
    """
    task = tasks.get(actor, task_id)
    if form.wait:
        task = long_polling.wait_for_task(task, form.wait)
    if task.status != Status.RUNNING or not (newest := events.newest_of_task(task.id)):
        return {**view_of(task), "active_run": None}
    run: ActiveRun = {
        "agent_id": newest.agent_id or task.assignee_id,
        "tool_name": newest.data["name"] if Kind.TOOL_CALL.matches(newest) else None,
        "started_at": clock.iso(task.started_at),
        "updated_at": clock.iso(newest.id),
    }
    return {**view_of(task), "active_run": run}


@action("POST", "/tasks/<task_id>/cancel", Right.CHAT, _("The task was stopped."))
def cancel_task(actor: Actor, task_id: str) -> TaskView:
    """Stop a task

    The model's connection is closed and commands are ended. A task that completed or failed answers 409.
    """
    return view_of(cancellation.cancel(actor, task_id))


@action("POST", "/tasks/<task_id>/retry", Right.CHAT, _("The task was dispatched."))
def retry_task(actor: Actor, task_id: str, idempotency_key: str | None = None) -> TaskView:
    """Retry a task

    Sends the request of a failed or stopped task again, and answers with the new task. A task is retried
    only once: asking again gives the same answer.
    """
    failed = tasks.get_to_steer(actor, task_id)
    again = (
        runs.retry(actor, failed)
        if failed.source == Source.BUILD
        else intake.retry(actor, failed.id, _source(actor), idempotency_key)
    )
    inbox.resolve(failed.id)
    return view_of(again)
