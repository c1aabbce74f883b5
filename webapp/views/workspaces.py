"""Workspaces: their list, their chats and their settings."""

from uuid import UUID

from flask import g, render_template, url_for
from pydantic import BaseModel, Field
from werkzeug import Response

from webapp.actions import workspaces as actions
from webapp.actions.base import PageNumber
from webapp.actions.channels import InChannel
from webapp.core.accounts.access import Right
from webapp.core.agents import roster
from webapp.core.chats import channels
from webapp.core.workspaces import deletion, workspaces
from webapp.infra.db import paging
from webapp.infra.text import names
from webapp.infra.text.i18n import _
from webapp.views import chats
from webapp.views.common.actions import performs
from webapp.views.common.blueprints import project_blueprint
from webapp.views.common.flashes import redirect_success
from webapp.views.common.forms import read_form, redisplay
from webapp.web.guards import needs
from webapp.web.htmx import redirect_page

bp = project_blueprint("workspaces")


class Settings(actions.NewWorkspace):
    plan_mode: bool | None = None


class AgentQuery(BaseModel):
    q: str = Field("", max_length=100)
    page: PageNumber = 1


@bp.get("/workspaces")
@needs(Right.READ)
def index() -> str:
    asked = read_form(actions.WorkspaceQuery)
    query = actions.WorkspaceQuery(status=asked.status or "active", page=asked.page, limit=paging.SIZE)
    return render_template("workspaces/index.html", query=query, **actions.list_workspaces(g.actor, query))


@bp.get("/workspaces/new")
@needs(Right.WRITE)
def new() -> str:
    return render_template("workspaces/new.html")


@bp.post("/workspaces/new")
@needs(Right.WRITE)
@redisplay(new)
def create() -> Response:
    form = read_form(actions.NewWorkspace)
    created = workspaces.create(g.actor, names.validate(form.name or ""), form.description)
    return redirect_page(url_for(".chat", workspace_id=created.id))


@bp.get("/workspaces/<workspace_id>")
@needs(Right.READ)
def chat(workspace_id: str) -> str:
    workspace = workspaces.get(g.actor, workspace_id)
    shown = chats.show(channels.group(g.project.id, workspace.id))
    return render_template("workspaces/chat.html", workspace=workspace, chat=shown)


@bp.get("/workspaces/<workspace_id>/agents")
@needs(Right.READ)
def agents(workspace_id: str) -> str:
    workspace, query = workspaces.get(g.actor, workspace_id), read_form(AgentQuery)
    found, total = roster.search(g.project.id, query.q, (query.page - 1) * paging.SIZE, paging.SIZE)
    more = total > query.page * paging.SIZE
    archived = [] if more or query.q else workspaces.list_archived_agents(workspace)
    return render_template(
        "workspaces/agents.html", workspace=workspace, agents=found + archived, query=query, more=more
    )


@bp.get("/workspaces/<workspace_id>/agents/<uuid:agent_id>")
@needs(Right.READ)
def agent_chat(workspace_id: str, agent_id: UUID) -> str:
    workspace = workspaces.get(g.actor, workspace_id)
    channel = InChannel(workspace_id=workspace.id, channel=f"agent:{agent_id}").readable(g.project.id)
    return render_template("workspaces/chat.html", workspace=workspace, chat=chats.show(channel))


@bp.get("/workspaces/<workspace_id>/settings")
@needs(Right.WRITE)
def settings(workspace_id: str) -> str:
    active = actions.get_workspace(g.actor, workspace_id)["active_task_count"]
    workspace = workspaces.get(g.actor, workspace_id)
    return render_template("workspaces/settings.html", workspace=workspace, active=active, bin_days=deletion.BIN_DAYS)


@bp.post("/workspaces/<workspace_id>/settings")
@needs(Right.WRITE)
@redisplay(settings)
def update(workspace_id: str) -> Response:
    form = read_form(Settings)
    if workspaces.get(g.actor, workspace_id).name:  # only the API makes one without a name
        names.validate(form.name or "")
    workspaces.change(g.actor, workspace_id, **form.model_dump())
    return redirect_success(_("The workspace was updated."), url_for(".chat", workspace_id=workspace_id))


@bp.post("/workspaces/<workspace_id>/archive")
@needs(Right.WRITE)
def archive(workspace_id: str) -> Response:
    actions.update_workspace(g.actor, actions.WorkspaceChange(status="archived"), workspace_id)
    return redirect_success(
        _("The workspace was archived. You can bring it back from this list."), url_for(".index", status="archived")
    )


@bp.post("/workspaces/<workspace_id>/revive")
@needs(Right.WRITE)
def revive(workspace_id: str) -> Response:
    return redirect_page(url_for(".chat", workspace_id=workspaces.revive(g.actor, workspace_id).id))


@bp.post("/workspaces/<workspace_id>/delete")
@performs(actions.delete_workspace)
def delete(_deleted: actions.Deleted) -> Response:
    return redirect_success(_("The workspace was deleted."), url_for(".index"))
