"""Accepting a task. Once `accept` returns, the task is on disk and will end, whatever happens next."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import bindparam, func, select

from webapp.core.accounts.access import Actor
from webapp.core.agents import roster
from webapp.core.chats import channels, events, tasks
from webapp.core.chats.channels import ChannelRef
from webapp.core.chats.events import Kind
from webapp.core.chats.tasks import TABLE, Status, Task
from webapp.core.tools import secrets
from webapp.core.workspaces import workspaces
from webapp.infra.db import store
from webapp.infra.db.columns import storable
from webapp.infra.db.query import Query
from webapp.infra.errors import Conflict, Invalid, NotFound, TooLarge, TooMany
from webapp.infra.process.config import settings
from webapp.infra.text.i18n import _

MAX_CONTENT_BYTES = 1_000_000

_UNSET = dict.fromkeys(column.name for column in TABLE.columns) | {"crashes": 0, "status": Status.PENDING.value}
_INSERT = Query(
    lambda: (
        store.upsert(Task)
        .values({name: bindparam(name) for name in _UNSET})
        .on_conflict_do_nothing(index_elements=["project_id", "created_at"])
        .returning(TABLE)
    )
)
_QUEUED = Query(
    lambda: select(func.count()).where(Task.project_id == bindparam("project_id"), Task.queued_at.is_not(None))
)


def accept(
    actor: Actor,
    channel: ChannelRef,
    content: str,
    *,
    source: str,
    mode: str | None = None,
    attended: bool = True,
    assignee_id: str | None = None,
    reply_to: str | None = None,
    attachments: Sequence[str] = (),
    metadata: dict[str, Any] | None = None,
    idempotency_key: str | None = None,
    zone: str | None = None,
) -> Any:
    """Put a request in its channel's queue, and return the task's row.

    `mode` is `plan`, `auto`, or None to follow the agent, the workspace and the project. A task that is not
    `attended` never waits for approval. `attachments` are paths in the channel's working folder.
    """
    _check_content(content)
    content = secrets.Vault(channel.project_id).mask(content)
    assignee_id = channel.agent_id or assignee_id or (reply_to and _replied_to(channel, reply_to))
    agent = roster.get_teammate(channel.project_id, assignee_id) if assignee_id else None
    with store.transaction():
        if idempotency_key and (earlier := _sent_before(actor, channel, content, idempotency_key)):
            return earlier
        if _QUEUED.first(project_id=channel.project_id)[0] >= (most := settings().max_queued_tasks):
            raise TooMany(_("This project already has %(count)s tasks in line. Wait for some to end.", count=most))
        plans_by_default = workspaces.record_task(actor, channel.workspace_id) if channel.workspace_id else False
        plan_mode = mode == "plan" if mode else plans_by_default or bool(agent and agent.profile.plan_mode)
        channels.ensure(channel)
        details = {"zone": zone, "attachments": [*attachments], "reply_to": reply_to, "metadata": metadata}
        details = {name: value for name, value in details.items() if value}
        question = events.draft(tasks.new_id(), Kind.QUESTION, content, user_id=actor.user_id, **details)
        pending = events.draft(question.task_id, Kind.STATUS, status=Status.PENDING.value)
        at = events.append(channel.id, [question._replace(author=actor.name), pending])[0].id
        values = _UNSET | {
            "id": question.task_id,
            "project_id": channel.project_id,
            "content": question.text,
            "channel_id": channel.id,
            "channel_key": channel.key,
            "scope": channel.scope.name,
            "workspace_id": channel.workspace_id,
            "agent_id": channel.agent_id,
            "assignee_id": assignee_id,
            "source": source,
            "key_id": actor.key_id,
            "user_id": actor.user_id,
            "idempotency_key": idempotency_key,
            "mode": mode,
            "plan_mode": plan_mode,
            "attended": attended,
            "extra": metadata or {},
            **dict.fromkeys(("queued_at", "first_event_id", "created_at", "updated_at"), at),
        }
        while not (task := _INSERT.first(**values)):
            values["created_at"] = at = at + 1
        tasks.enqueue(channel.project_id, channel.id, task.id)
    return task


def retry(actor: Actor, task: Any, source: str) -> Any:
    """Send a failed or stopped task's request again, as a new task."""
    require_retryable(task)
    if not (logged := events.of_task(task)):
        raise Conflict(_("This task's chat was deleted, so it cannot be tried again."))
    asked = {name: logged[0].data[name] for name in ("attachments", "zone", "reply_to") if name in logged[0].data}
    routed = any(event.kind == Kind.ROUTE for event in logged)  # or else the sender, such as a schedule, chose
    kept = {"mode": task.mode, "metadata": task.extra, "assignee_id": None if routed else task.assignee_id}
    return accept(actor, channels.of_task(task), task.content, source=source, **kept, **asked)


def require_retryable(task: Any) -> None:
    if task.status not in (Status.FAILED, Status.CANCELLED):
        raise Conflict(_("Only a task that failed or was stopped can be tried again."))


def _check_content(content: str) -> None:
    if not content.strip():
        raise Invalid(_("content: write a message first."), field="content")
    if len(content.encode(errors="replace")) > MAX_CONTENT_BYTES:
        raise TooLarge(_("content: a message may hold 1 MB at most. Send long text as a file."), field="content")


def _replied_to(channel: ChannelRef, message_id: str) -> str | None:
    """The agent of the exchange that a reply continues. A task's messages go by the task's id."""
    try:
        earlier = tasks.get(channel.project_id, message_id)
    except NotFound:
        earlier = None
    if not earlier or earlier.channel_id != channel.id:
        raise Invalid(_("reply_to: this chat has no such message."), field="reply_to")
    return earlier.assignee_id


def find_by_idempotency_key(actor: Actor, idempotency_key: str) -> Any:
    """The task that this API key or this person has already sent with it, if any."""
    sender = {"key_id": actor.key_id} | ({} if actor.key_id else {"user_id": actor.user_id})
    same = select(TABLE).filter_by(project_id=actor.project_id, idempotency_key=idempotency_key, **sender)
    return next(iter(store.rows(same)), None)


def _sent_before(actor: Actor, channel: ChannelRef, content: str, idempotency_key: str) -> Any:
    store.advisory_lock(f"{actor.key_id}/{idempotency_key}")
    earlier = find_by_idempotency_key(actor, idempotency_key)
    if earlier and (earlier.channel_id, earlier.content) != (channel.id, storable(content)):
        raise Conflict(_("This Idempotency-Key was already used for another request."))
    return earlier
