"""Where a project opens."""

from typing import Any

from flask import g, redirect, url_for

from webapp.core import workspaces
from webapp.core.access import Right
from webapp.views.base import needs, project_blueprint

bp = project_blueprint("home")


@bp.get("/")
@needs(Right.READ)
def index() -> Any:
    latest = workspaces.listed(g.project.id, workspaces.ACTIVE, limit=1)
    return redirect(url_for("workspaces.chat", workspace_id=latest[0].id) if latest else url_for("members.index"))
