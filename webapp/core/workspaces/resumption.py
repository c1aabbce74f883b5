"""Resuming the tasks that were refused something, once it is allowed: each gets one follow-up in its sender's name."""

import logging
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import aliased

from webapp.core.accounts import members, users
from webapp.core.accounts.access import Actor
from webapp.core.chats import audience, events, tasks
from webapp.core.chats.channels import Channel
from webapp.core.chats.event_types import RESUMED_AFTER, Kind
from webapp.core.chats.tasks import Source, Status, Task, TaskRow
from webapp.core.inbox import access_requests, inbox, waits
from webapp.core.inbox.access_requests import AccessRequest
from webapp.core.inbox.waits import State, Wait
from webapp.core.workspaces import intake
from webapp.infra.db import outages, store
from webapp.infra.errors import Conflict, Problem

MESSAGE = (
    "An administrator has allowed {values} now. Call the tool that was refused again, with the same arguments. "
    "Then finish my last request, in its language, without repeating what already succeeded."
)
SHOWN = 20

log = logging.getLogger(__name__)


class Outcome(NamedTuple):
    task: TaskRow | None  # None for a task in somebody else's personal chat
    state: str
    is_blocked: bool  # another of its requests still waits


def resume_due(project_id: str | None = None) -> None:
    """Call it outside any transaction. Any number of processes may do so at once."""
    due = Task.id.in_(select(Wait.task_id).filter_by(state=State.DUE))
    for task in tasks.fetch(select(*tasks.COLUMNS).where(due, ~_is_blocked())):
        if task.status in tasks.FINAL and project_id in (None, task.project_id):
            try:
                _resume(task)
            except Problem:
                waits.settle(task.id, _obstacle(task, newer=0) or State.REFUSED)
            except Exception as error:
                if outages.explain(error):
                    raise
                log.exception("The task %s was not resumed", task.id)  # it must not hold up those behind it
                waits.settle(task.id, State.REFUSED)


def list_outcomes(actor: Actor, request: AccessRequest) -> tuple[list[Outcome], bool]:
    """Of the newest tasks that waited on a request, and whether there are more.

    Only an administrator learns that there is one in somebody else's personal chat.
    """
    waited = (
        select(*tasks.COLUMNS, Wait.state, _is_blocked()).join_from(Wait, Task).where(Wait.request_id == request.id)
    )
    waited = waited.join(Channel, Channel.id == Task.channel_id).where(Task.first_event_id > Channel.floor)
    if not access_requests.is_administrator(actor):
        waited = waited.where(tasks.visible_to(actor))
    found = []
    for *columns, state, is_blocked in store.rows(waited.order_by(Task.created_at.desc()).limit(SHOWN + 1)):
        task = TaskRow._make(columns)
        is_seen = audience.may_see(actor, task.channel.scope, task.channel_kind)
        found.append(Outcome(task if is_seen else None, state, is_blocked))
    return found[:SHOWN], len(found) > SHOWN


def _is_blocked() -> ColumnElement[bool]:
    other = aliased(Wait)
    requests = select(other.request_id).join_from(other, AccessRequest).where(other.task_id == Task.id)
    return requests.where(AccessRequest.status == access_requests.Status.WAITING).correlate(Task).exists()


def _resume(task: TaskRow) -> None:
    sender = members.actor_for(users.get(task.user_id or 0), task.project_id)
    its_requests = select(AccessRequest.value).join(Wait).where(Wait.task_id == task.id, Wait.state == State.DUE)
    allowed = sorted(store.scalars(its_requests))
    follow_up: dict[str, Any] = {
        "content": MESSAGE.format(values=", ".join(allowed)),
        "metadata": {RESUMED_AFTER: allowed},
        "assignee_id": task.assignee_id,
        "reply_to": None,
        "attachments": (),
    }
    with store.transaction():
        # Accepting comes first, because it takes the chat's locks in their order. A refusal below undoes it.
        intake.resend(sender, task, source=Source.PAGE, **follow_up)
        if _obstacle(tasks.reload(task.id), newer=1) or not waits.settle(task.id, State.RESUMED):
            raise Conflict("The task is not to be resumed.")
        inbox.resolve(task.id)


def _obstacle(task: TaskRow, *, newer: int) -> State | None:
    """`newer` is the number of messages that may follow the task."""
    if task.status == Status.CANCELLED:
        return State.STOPPED
    latest, _more = events.page(task.channel_id, limit=newer + 1, kinds=[Kind.QUESTION])
    return State.OUTDATED if task.replaced_by or (latest and latest[0].task_id != task.id) else None
