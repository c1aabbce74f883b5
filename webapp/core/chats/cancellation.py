"""Stopping tasks, from any process. The worker that runs one is told through Redis."""

import contextlib

from sqlalchemy import ColumnElement, select

from webapp.core.accounts.access import Actor, Right
from webapp.core.chats import channels, deltas, tasks
from webapp.core.chats.tasks import ACTIVE, FINAL, Status, Task, TaskRow
from webapp.infra.db import store
from webapp.infra.errors import Conflict
from webapp.infra.redis import bus
from webapp.infra.text.i18n import _

TOPIC = "stop"


def cancel(actor: Actor, task_id: str) -> TaskRow:
    """Stop a task wherever it is. The answer so far is kept. Stopping it twice is harmless."""
    task = tasks.get(actor, task_id, Right.WRITE)
    call = deltas.open_call(task.channel_id)
    partial = deltas.so_far(task.channel_id, call.id) if call and call.task_id == task.id else ""
    return _cancel(task, _("Stopped by %(name)s.", name=actor.name), partial)


def cancel_all(*conditions: ColumnElement[bool], reason: str) -> int:
    """Stop the active tasks that meet these conditions, and say how many there were. The caller checks rights."""
    active = select(*tasks.COLUMNS).where(Task.status.in_(ACTIVE), *conditions)
    stopped = 0
    for task in tasks.fetch(active.order_by(Task.created_at.desc())):
        with contextlib.suppress(Conflict):
            _cancel(task, reason)
            stopped += 1
    return stopped


def _cancel(task: TaskRow, reason: str, partial: str = "") -> TaskRow:
    with store.transaction():
        channels.lock(task.channel_id)
        task = tasks.reload(task.id)
        if task.status == Status.CANCELLED:
            return task
        if task.status in FINAL:
            raise Conflict(_("This task has already ended."))
        bus.publish(TOPIC, task.id)
        return tasks.transition(task, Status.CANCELLED, reason, partial=partial)
