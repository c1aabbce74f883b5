"""The Inbox: what waits for a person, and what they should know."""

from typing import Literal

from flask import g, render_template, url_for
from pydantic import BaseModel, Field
from werkzeug import Response

from webapp.actions.base import PageNumber
from webapp.core.accounts import projects
from webapp.core.accounts.access import Right
from webapp.core.chats import events
from webapp.core.inbox import inbox
from webapp.infra.db import paging
from webapp.views.common.blueprints import authenticate_user, project_blueprint
from webapp.views.common.forms import read_form
from webapp.web.guards import needs, signed_in
from webapp.web.htmx import redirect_page
from webapp.web.policy import PolicyBlueprint, page_policy

bp = project_blueprint("inbox")
# For somebody who follows a build, and belongs to no project.
own = PolicyBlueprint("own_inbox", page_policy(authenticate_user))


class Tab(BaseModel):
    kind: Literal["plan", "access", "failure", "milestone"] | None = None
    page: PageNumber = 1

    @property
    def kinds(self) -> list[str]:
        return [self.kind] if self.kind else []


class Dismissal(Tab):
    through: int = Field(ge=1, le=events.LATEST)  # the newest item that the page showed
    everything: bool = False


def index() -> str:
    tab = read_form(Tab)
    page = paging.page(inbox.select_rows(g.actor, *tab.kinds), tab.page)
    return render_template("inbox/index.html", kind=tab.kind, page=page, counts=inbox.counts(g.actor))


def dismiss() -> Response:
    form = read_form(Dismissal)
    if form.everything:
        inbox.dismiss_all(g.actor, form.through, *form.kinds)
    else:
        inbox.dismiss(g.actor, form.through)
    return redirect_page(url_for(".index", kind=form.kind, page=form.page if form.page > 1 else None))


for blueprint, guard in ((bp, needs(Right.READ)), (own, signed_in)):
    blueprint.get("/inbox")(guard(index))
    blueprint.post("/inbox/dismiss")(guard(dismiss))


@bp.app_template_global()
def project_name(project_id: str) -> str:
    return projects.get(project_id).name
