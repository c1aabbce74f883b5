"""Accepting a task. Once `accept` returns, the task is on disk and will end, whatever happens next."""

from collections.abc import Sequence
from typing import Any, cast

from sqlalchemy import bindparam, func, select

from webapp.core.accounts.access import Actor, Right
from webapp.core.agents import roster
from webapp.core.chats import audience, channels, events, mentions, personal, plans, tasks
from webapp.core.chats.channels import ChannelKind, ChannelRef
from webapp.core.chats.event_types import Kind, Question, Replacement, StatusChange
from webapp.core.chats.tasks import Source, Status, Task, TaskRow
from webapp.core.tools import secrets
from webapp.core.workspaces import workspaces
from webapp.infra.db import store
from webapp.infra.db.columns import storable
from webapp.infra.db.query import Query
from webapp.infra.errors import Conflict, Invalid, TooLarge, TooMany
from webapp.infra.process.config import settings
from webapp.infra.text.i18n import _

MAX_CONTENT_BYTES = 1_000_000

# A source that is missing here can start no task.
_RIGHT_OF = {
    Source.PAGE: Right.CHAT,
    Source.API: Right.WRITE,
    Source.INVOKE: Right.WRITE_AGENTS,
    Source.SESSION: Right.WRITE_AGENTS,
    Source.SCHEDULE: Right.WRITE_AGENTS,
    Source.BUILD: Right.MANAGE,
}
_INSERT = Query(
    lambda: (
        store.upsert(Task)
        .values({name: bindparam(name) for name in TaskRow._fields})
        .on_conflict_do_nothing(index_elements=["project_id", "created_at"])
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
    source: Source,
    mode: str | None = None,
    attended: bool = True,
    assignee_id: str | None = None,
    reply_to: str | None = None,
    attachments: Sequence[str] = (),
    metadata: dict[str, Any] | None = None,
    idempotency_key: str | None = None,
    zone: str | None = None,
    retry_of: str | None = None,
    profile: dict[str, Any] | None = None,
    replaces: Replacement | None = None,
) -> TaskRow:
    """Check the actor's rights, and put a request in its channel's queue. Every way in ends here.

    `mode` is `plan`, `auto`, or None to follow the agent, the workspace and the project. A task that is not
    `attended` never waits for approval. `attachments` are paths in the channel's working folder. `profile` holds the
    fields of the agent's `Profile` that differ for this task.
    """
    actor.require(_RIGHT_OF[source])
    audience.require(actor, channel)
    if channel.scope.is_trial:
        actor.require(Right.WRITE_AGENTS)
    _check_content(content)
    content = secrets.Vault(channel.project_id).mask(content)
    assignee_id = channel.agent_id or assignee_id or (reply_to and _agent_of_reply(channel, reply_to, content))
    agent = roster.get_teammate(channel.project_id, assignee_id) if assignee_id else None
    with store.transaction():
        if idempotency_key and (earlier := _find_duplicate(actor, channel, content, idempotency_key)):
            return earlier
        if retry_of and (earlier := find_retry(actor, retry_of)):
            return earlier
        if _QUEUED.one(project_id=channel.project_id)[0] >= (limit := settings().max_queued_tasks):
            raise TooMany(_("This project already has %(count)s tasks in line. Wait for some to end.", count=limit))
        if channel.workspace_id:
            workspaces.record_task(actor, channel.workspace_id, revive=source != Source.PAGE)
        elif channel.kind == ChannelKind.PERSONAL:
            personal.record_task(channel, content)
        channels.ensure(channel)
        details = _details(
            actor,
            zone=zone,
            attachments=[*attachments],
            reply_to=reply_to,
            metadata=metadata,
            retry_of=retry_of,
            profile=profile,
            replaces=replaces,
        )
        question = events.draft(tasks.new_id(), Kind.QUESTION, content, details)._replace(author=actor.name)
        pending = events.draft(question.task_id, Kind.STATUS, "", StatusChange(status=Status.PENDING.value))
        at = events.append(channel.id, [question, pending])[0].id
        task = TaskRow(
            id=question.task_id,
            project_id=channel.project_id,
            channel_id=channel.id,
            channel_kind=channel.kind.value,
            channel_key=channel.key,
            workspace_id=channel.workspace_id,
            scope=channel.scope.name,
            source=source.value,
            key_id=actor.key_id,
            user_id=actor.user_id,
            idempotency_key=idempotency_key,
            retry_of=retry_of,
            replaced_by=None,
            agent_id=channel.agent_id,
            assignee_id=assignee_id,
            mode=mode,
            plan_mode=plans.is_required(mode, workspaces.plans_by_default(channel), agent),
            attended=attended,
            status=Status.PENDING.value,
            queued_at=at,
            crashes=0,
            plan_id=None,
            first_event_id=at,
            last_event_id=None,
            created_at=at,
            updated_at=at,
            started_at=None,
            completed_at=None,
            indexed_at=None,
            extra=metadata or {},
            content=question.text,
            result_summary=None,
        )
        task = insert(task)
        tasks.enqueue(task.project_id, task.channel_id, task.id)
    return task


def insert(task: TaskRow) -> TaskRow:
    while not _INSERT.run(**task._asdict()):  # a task of another channel has this very microsecond
        task = task._replace(created_at=task.created_at + 1)
    return task


def retry(actor: Actor, task_id: str, source: Source, idempotency_key: str | None = None) -> TaskRow:
    """Send a failed or stopped task's request again, as a new task. Doing so twice gives that same task."""
    require_retryable(task := tasks.get_to_steer(actor, task_id))
    return resend(actor, task, source=source, idempotency_key=idempotency_key, retry_of=task.id)


def resend(actor: Actor, task: TaskRow, **changes: Any) -> TaskRow:
    """Accept a task's request as it was sent, but for these arguments of `accept`."""
    logged = events.visible_of_task(task.channel_id, task.id)
    if not (questions := Kind.QUESTION.filter(logged)):
        raise Conflict(_("This task's chat was deleted, so it cannot be tried again."))
    asked = questions[0].data
    as_sent: dict[str, Any] = {
        "content": task.content,
        "mode": task.mode,
        # An agent that the coordinator picked is picked afresh. One that the sender named stays.
        "assignee_id": None if Kind.ROUTE.filter(logged) else task.assignee_id,
        "reply_to": asked.get("reply_to"),
        "attachments": asked.get("attachments", ()),
        "metadata": task.extra,
        "zone": asked.get("zone"),
        "profile": asked.get("profile"),
    }
    return accept(actor, task.channel, **(as_sent | changes))


def find_retry(actor: Actor, task_id: str) -> TaskRow | None:
    """The task that has tried this one again. Inside a transaction, no other can do so until it ends."""
    store.advisory_lock(f"retry/{task_id}")
    earlier = next(iter(tasks.fetch(select(*tasks.COLUMNS).filter_by(retry_of=task_id))), None)
    if earlier and actor.key_id not in (None, earlier.key_id):
        raise Conflict(_("Somebody else has already tried this task again."))
    return earlier


def require_retryable(task: TaskRow) -> None:
    if task.status not in (Status.FAILED, Status.CANCELLED):
        raise Conflict(_("Only a task that failed or was stopped can be tried again."))
    if task.replaced_by:
        raise Conflict(_("This message already has a newer version."))


def _details(actor: Actor, **given: Any) -> Question:
    return cast(Question, {"user_id": actor.user_id} | {name: value for name, value in given.items() if value})


def _check_content(content: str) -> None:
    if not content.strip():
        raise Invalid(_("content: write a message first."), field="content")
    if len(content.encode(errors="replace")) > MAX_CONTENT_BYTES:
        raise TooLarge(_("content: a message may hold 1 MB at most. Send long text as a file."), field="content")


def _agent_of_reply(channel: ChannelRef, message_id: str, content: str) -> str | None:
    """The agent that the reply names, or else the one that it replies to. A task's messages go by the task's id."""
    earlier = tasks.find(message_id.lower())
    if not earlier or earlier.channel_id != channel.id:
        raise Invalid(_("reply_to: this chat has no such message."), field="reply_to")
    named = mentions.has_any(content) and mentions.find_first(roster.list_summaries(channel.project_id), content)
    return named.id if named else earlier.assignee_id


def find_by_idempotency_key(actor: Actor, idempotency_key: str) -> TaskRow | None:
    """The task that this API key or this person has already sent with it, if any."""
    sender = {"key_id": actor.key_id} | ({} if actor.key_id else {"user_id": actor.user_id})
    same = select(*tasks.COLUMNS).filter_by(project_id=actor.project_id, idempotency_key=idempotency_key, **sender)
    return next(iter(tasks.fetch(same)), None)


def _find_duplicate(actor: Actor, channel: ChannelRef, content: str, idempotency_key: str) -> TaskRow | None:
    store.advisory_lock(f"{actor.key_id}/{idempotency_key}")
    earlier = find_by_idempotency_key(actor, idempotency_key)
    if earlier and (earlier.channel_id, earlier.content) != (channel.id, storable(content)):
        raise Conflict(_("This Idempotency-Key was already used for another request."))
    return earlier
