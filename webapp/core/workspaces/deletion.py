"""Deleting a workspace: its chats, plans and memory are erased, and its files go to a bin."""

import contextlib

from sqlalchemy import select, update

from webapp.core.accounts import audit
from webapp.core.accounts.access import Actor, Right
from webapp.core.chats import cancellation, erasure, memory
from webapp.core.chats.channels import Channel
from webapp.core.chats.tasks import Task
from webapp.core.inbox import inbox
from webapp.core.workspaces import workspaces
from webapp.core.workspaces.workspaces import Workspace
from webapp.infra import clock, locks
from webapp.infra.db import store
from webapp.infra.errors import Conflict
from webapp.infra.folders import remove_tree
from webapp.infra.process.config import settings
from webapp.infra.signals import Signal
from webapp.infra.text.i18n import _

BIN = "bin"
BIN_DAYS = 30
TOOL_WAIT_SECONDS = 15  # a worker that missed the stop message notices it within 3
ERASE_SECONDS = 2  # a worker erases what a request has no time for

deleting = Signal[[Workspace]]()  # a receiver may refuse


def delete(actor: Actor, workspace_id: str) -> int:
    """Returns how many tasks it stopped."""
    workspace = workspaces.get(actor, workspace_id, Right.WRITE)
    deleting.send(workspace)
    # Outside the transaction, so that a long queue holds up no other writer. Those that arrive meanwhile follow.
    stopped = _stop_tasks(workspace)
    with contextlib.ExitStack() as stack:
        try:
            stack.enter_context(locks.hold(workspace.scope.lock_file(), seconds=TOOL_WAIT_SECONDS))
        except TimeoutError:
            raise Conflict(_("An agent is still working in this workspace. Try again in a moment.")) from None
        stopped += _clear(actor, workspace)
    erasure.erase_hidden(ERASE_SECONDS)
    return stopped


def empty_bin() -> None:
    for folder in settings().files.glob(f"*/{BIN}/workspace-*.*"):
        if int(folder.suffix[1:]) < clock.now() - BIN_DAYS * clock.DAY:
            remove_tree(folder)


def _stop_tasks(workspace: Workspace) -> int:
    its_tasks = (Task.project_id == workspace.project_id, Task.workspace_id == workspace.id)
    return cancellation.cancel_all(*its_tasks, reason=_("The workspace was deleted."))


def _clear(actor: Actor, workspace: Workspace) -> int:
    here = {"project_id": workspace.project_id, "workspace_id": workspace.id}
    channel_ids, row = select(Channel.id).filter_by(**here), update(Workspace).filter_by(project_id=actor.project_id)
    with store.transaction():
        store.execute(row.filter_by(id=workspace.id).values(status=workspaces.DELETED, updated_at=clock.now()))
        store.scalars(channel_ids.order_by(Channel.id).with_for_update())
        stopped = _stop_tasks(workspace)
        erasure.hide(channel_ids)
        inbox.resolve_all(select(Task.id).filter_by(**here))
        memory.erase(workspace.scope)
        audit.record(actor, "workspace.deleted", workspace.name or workspace.id)
        if (folder := workspace.scope.folder).exists():
            (folder.parent / BIN).mkdir(exist_ok=True)
            folder.rename(folder.parent / BIN / f"{folder.name}.{clock.now()}")
    return stopped
