"""Where a project opens: what waits, what ran, what it cost, what failed and what runs next."""

import contextlib

from flask import g, redirect, render_template, url_for
from pydantic import BaseModel, Field
from werkzeug import Response

from webapp.actions import tasks as actions
from webapp.core import providers, usage
from webapp.core.accounts.access import Actor, Right
from webapp.core.admin import overview
from webapp.core.builds import catalog
from webapp.core.chats.tasks import Status
from webapp.core.inbox import inbox
from webapp.core.workspaces import workspaces
from webapp.infra import clock
from webapp.infra.db import store
from webapp.infra.errors import NotFound
from webapp.views.common.blueprints import project_blueprint
from webapp.views.common.forms import read_form
from webapp.web.guards import needs

bp = project_blueprint("home")

SHOWN = 5


class Period(BaseModel):
    days: int = Field(1, ge=1, le=31)


@bp.get("/")
@needs(Right.READ)
def index() -> str | Response:
    if g.actor.only_chats:
        return redirect(landing_url(g.actor))
    project_id, days = g.project.id, read_form(Period).days
    since = clock.now() - days * clock.DAY
    counts = overview.task_counts(g.actor, since)
    latest, failed = _latest(None), _latest(Status.FAILED)[: counts[Status.FAILED]]
    return render_template(
        "home/index.html",
        days=days,
        counts=counts,
        spent=usage.spent(project_id, since),
        waiting=store.rows(inbox.select_rows(g.actor, *inbox.NEEDS_ANSWER).limit(SHOWN)),
        waiting_count=inbox.counts(g.actor, *inbox.NEEDS_ANSWER).total(),
        latest=latest,
        failed=failed,
        names=overview.names_in(project_id, latest + failed),
        reasons=overview.failure_reasons(failed),
        coming=overview.next_runs(project_id, SHOWN),
        workspace=next(iter(workspaces.list_recent(g.actor, workspaces.ACTIVE, limit=1)), None),
        build=_build(),
        demo=providers.demo_is_default(),
    )


def _build() -> catalog.BuildInfo | None:
    with contextlib.suppress(NotFound):
        return catalog.get_by_project(g.project.id)
    return None


def _latest(status: Status | None) -> list[actions.TaskView]:
    return actions.list_tasks(g.actor, actions.TaskQuery(status=status, limit=SHOWN, before=None))["tasks"]


def landing_url(actor: Actor) -> str:
    """Where signing in, or joining a project, leads. People come to a build's project for the build."""
    is_build = catalog.traits_of(actor.project_id).build_workspace_id
    chats = actor.only_chats or (actor.can(Right.CHAT) and not is_build)
    return url_for("personal.new" if chats else "home.index", project_id=actor.project_id)
