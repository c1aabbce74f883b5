"""Searching a project's chats, and opening a chat at one of its messages."""

from flask import g, redirect, render_template, url_for
from pydantic import BaseModel, Field
from werkzeug import Response

from webapp.core.accounts.access import Right
from webapp.core.admin import overview
from webapp.core.chats import events, personal, tasks, transcript
from webapp.core.search import finding
from webapp.views import chats
from webapp.views.common.blueprints import project_blueprint
from webapp.views.common.forms import read_form
from webapp.web.guards import needs

bp = project_blueprint("search")

MAX_TYPED = 200


class SearchForm(BaseModel):
    q: str = ""
    before: int = Field(events.LATEST, ge=1, le=events.LATEST)


@bp.get("/search")
@needs(Right.READ)
def index() -> str:
    asked = read_form(SearchForm)
    found = finding.messages(g.actor, asked.q[:MAX_TYPED], asked.before)
    names = overview.names_in(g.project.id, (hit.message._mapping for hit in found.hits))
    titles = personal.titles(g.actor, (hit.message.channel_id for hit in found.hits))
    return render_template("search/index.html", typed=asked.q, found=found, names=names, titles=titles)


@bp.get("/messages/<task_id>")
@needs(Right.READ)
def place(task_id: str) -> str | Response:
    """A chat with a page of its own opens with its newest turns. Any other turn is shown here, among its neighbours."""
    task = tasks.get(g.actor, task_id)
    shown, later = chats.show(task.channel, task=task), finding.later_questions(task)
    if not shown["turns"] or task.replaced_by:
        return redirect(url_for("tasks.show", task_id=task.id))
    has_page = task.workspace_id or task.channel.scope.owner_id
    if has_page and len(later) < transcript.PAGE:
        return redirect(chats.url_of(task))
    left_out = later[transcript.PAGE // 2 :]
    shown["turns"], shown["more"] = transcript.page(task.channel_id, min(left_out, default=events.LATEST))
    chat_url = has_page and chats.url_of(task).partition("#")[0]
    return render_template("search/place.html", chat=shown, chat_url=chat_url, has_newer=bool(left_out))
