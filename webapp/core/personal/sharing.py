"""Copying a personal chat into a workspace's group chat. Tool calls stay behind, since they may quote memory."""

from sqlalchemy import select

from webapp.core import files
from webapp.core.accounts.access import Actor, Right
from webapp.core.chats import channels, events, personal, tasks, transcript
from webapp.core.chats.channels import ChannelRef
from webapp.core.chats.event_types import Event, Kind, Question, StatusChange
from webapp.core.chats.tasks import Status, Task, TaskRow
from webapp.core.files.scopes import Scope
from webapp.core.workspaces import intake, workspaces
from webapp.infra import locks
from webapp.infra.db import store
from webapp.infra.errors import Conflict
from webapp.infra.text.i18n import _


def copy_to_workspace(actor: Actor, chat_id: str, workspace_id: str, *, with_files: bool) -> int:
    """Copies the answered turns that the workspace does not have yet, and says how many there were."""
    chat, workspace = personal.get(actor, chat_id), workspaces.get(actor, workspace_id, Right.CHAT)
    target = channels.group(actor.project_id, workspace.id)
    answered = [(task, said) for task, said in transcript.exchanges(chat.id) if task.status == Status.COMPLETED]
    if not answered:
        raise Conflict(_("This chat has no answer to copy yet."))
    paths = _copy_files(chat.channel.scope, target.scope) if with_files else {}
    return sum(_copy_turn(actor, task, said, target, paths) for task, said in answered)


def _copy_files(source: Scope, target: Scope) -> dict[str, str]:
    """Maps each path to that of its copy. No file of the workspace is replaced, and none is copied twice."""
    copies = {}
    with locks.hold(target.lock_file(), shared=True):
        for entry in files.walk(source, skip={*files.DEPENDENCY_FOLDERS, files.RESULTS_FOLDER}):
            for path in files.numbered_paths(entry.path):
                if not (existing := files.find(target, path)):
                    with files.open_file(source, entry.path) as file:
                        files.write(target, path, files.chunks(file))
                elif existing.is_folder or files.digest(target, path) != files.digest(source, entry.path):
                    continue
                copies[entry.path] = path
                break
    return copies


def _copy_turn(actor: Actor, task: TaskRow, said: list[Event], target: ChannelRef, paths: dict[str, str]) -> bool:
    assert target.workspace_id
    task_id, key = tasks.new_id(), f"copy/{task.id}"
    attached = [paths[path] for path in Kind.QUESTION.filter(said)[0].data.get("attachments", ()) if path in paths]
    asked = Question(user_id=actor.user_id, attachments=attached, metadata=task.extra, is_copy=True)
    drafts = [event._replace(task_id=task_id) for event in (said[0]._replace(data=asked), *said[1:])]
    done = events.draft(task_id, Kind.STATUS, task.result_summary or "", StatusChange(status=Status.COMPLETED.value))
    with store.transaction():
        workspaces.lock(actor.project_id, target.workspace_id)
        here = (Task.channel_id == target.id, Task.last_event_id > channels.floor_of(target.id))
        if store.first(select(Task.id).where(*here, Task.key_id.is_(None), Task.idempotency_key == key)):
            return False
        workspaces.record_task(actor, target.workspace_id, revive=False)
        channels.ensure(target)
        first, *_between, last = (event.id for event in events.append(target.id, [*drafts, done]))
        copy = task._replace(
            id=task_id,
            channel_id=target.id,
            channel_kind=target.kind.value,
            channel_key=target.key,
            workspace_id=target.workspace_id,
            scope=target.scope.name,
            idempotency_key=key,
            retry_of=None,
            agent_id=None,
            plan_id=None,
            first_event_id=first,
            last_event_id=last,
            created_at=first,
            updated_at=last,
            started_at=first,
            completed_at=last,
            indexed_at=None,
        )
        intake.insert(copy)
    return True
