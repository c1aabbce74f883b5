"""Listing, creating, changing and deleting workspaces."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, Field
from typing_extensions import TypedDict

from webapp.actions.base import Limit, PageNumber, action
from webapp.core.accounts.access import Actor, Right
from webapp.core.chats import channels, events
from webapp.core.workspaces import deletion, workspaces
from webapp.infra import clock
from webapp.infra.errors import Invalid
from webapp.infra.text.i18n import _

_BLANK_IS_NONE = AfterValidator(lambda text: (text or "").strip() or None)


class WorkspaceView(TypedDict):
    id: str
    name: str | None
    description: str | None
    status: str
    created_by: int | None
    created_at: str | None
    updated_at: str | None
    task_count: int
    active_task_count: int
    has_active_task: bool
    channel: str


def _views(project_id: str, rows: list[Any]) -> list[WorkspaceView]:
    active = workspaces.active_task_counts(project_id, [row.id for row in rows])
    return [
        {
            "id": row.id,
            "name": row.name,
            "description": row.description,
            "status": row.status,
            "created_by": row.created_by,
            "created_at": clock.iso(row.created_at),
            "updated_at": clock.iso(row.updated_at),
            "task_count": row.task_count,
            "active_task_count": active[row.id],
            "has_active_task": active[row.id] > 0,
            "channel": channels.group(project_id, row.id).key,
        }
        for row in rows
    ]


class WorkspaceQuery(BaseModel):
    status: Literal["active", "archived", "deleted"] | None = None
    page: PageNumber = 1
    limit: Limit | None = Field(None, description="Leave it out to get them all.")


class WorkspaceList(TypedDict):
    workspaces: list[WorkspaceView]
    has_more: bool


@action("GET", "/workspaces", Right.READ, _("Here are the workspaces."))
def list_workspaces(actor: Actor, form: WorkspaceQuery) -> WorkspaceList:
    """List workspaces

    The most lately used come first. Deleted ones are left out unless `status` asks for them.
    """
    statuses, limit = [form.status] if form.status else [], form.limit
    offset = (form.page - 1) * (limit or 0)
    rows = workspaces.list_recent(actor, *statuses, offset=offset, limit=limit and limit + 1)
    return {"workspaces": _views(actor.project_id, rows[:limit]), "has_more": len(rows) > (limit or len(rows))}


class NewWorkspace(BaseModel):
    name: Annotated[str | None, Field(max_length=100), _BLANK_IS_NONE] = None
    description: Annotated[str | None, Field(max_length=10_000), _BLANK_IS_NONE] = None


@action("POST", "/workspaces", Right.WRITE, _("The workspace was created."))
def create_workspace(actor: Actor, form: NewWorkspace) -> WorkspaceView:
    """Create a workspace"""
    return _views(actor.project_id, [workspaces.create(actor, form.name, form.description)])[0]


class WorkspaceDetail(WorkspaceView):
    message_count: int


@action("GET", "/workspaces/<workspace_id>", Right.READ, _("Here is the workspace."))
def get_workspace(actor: Actor, workspace_id: str) -> WorkspaceDetail:
    """Get a workspace"""
    workspace = workspaces.get(actor, workspace_id)
    messages = events.count_messages(channels.group(actor.project_id, workspace.id).id)
    return {**_views(actor.project_id, [workspace])[0], "message_count": messages}


class WorkspaceChange(NewWorkspace):
    status: Literal["active", "archived"] = "active"


@action("PUT", "/workspaces/<workspace_id>", Right.WRITE, _("The workspace was updated."))
def update_workspace(actor: Actor, form: WorkspaceChange, workspace_id: str) -> WorkspaceView:
    """Rename or archive a workspace

    Only the fields that are sent change. An empty name clears it.
    """
    if not (changes := form.model_dump(exclude_unset=True)):
        raise Invalid(_("Send at least one of name, description and status."))
    return _views(actor.project_id, [workspaces.change(actor, workspace_id, **changes)])[0]


class Deleted(TypedDict):
    id: str
    terminated_tasks: int


@action("DELETE", "/workspaces/<workspace_id>", Right.WRITE, _("The workspace was deleted."))
def delete_workspace(actor: Actor, workspace_id: str) -> Deleted:
    """Delete a workspace

    Its active tasks are stopped, and its chats, plans and memory go. A task sent to the same id revives it, blank.
    """
    return {"id": workspace_id.lower(), "terminated_tasks": deletion.delete(actor, workspace_id)}
