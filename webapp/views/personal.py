"""A person's own chats: starting one, the list, and what can be done with a whole chat."""

import io

from flask import g, render_template, request, url_for
from pydantic import BaseModel, Field
from werkzeug import Response

from webapp.actions.base import PageNumber, Uuid
from webapp.core.accounts.access import Right
from webapp.core.agents import roster
from webapp.core.chats import personal
from webapp.core.personal import deletion, export, sharing
from webapp.core.workspaces import workspaces
from webapp.infra import cron
from webapp.infra.db import paging
from webapp.infra.text.i18n import _
from webapp.views import chats
from webapp.views.common.blueprints import project_blueprint
from webapp.views.common.downloads import send_untrusted
from webapp.views.common.flashes import redirect_success
from webapp.views.common.forms import read_form, redisplay
from webapp.web.guards import needs
from webapp.web.htmx import redirect_page
from webapp.web.middleware import locale

bp = project_blueprint("personal")

AGENTS_SHOWN = 8
WORKSPACES_OFFERED = 500


class Listing(BaseModel):
    q: str = Field("", max_length=200)
    page: PageNumber = 1


class Title(BaseModel):
    title: str = ""


class Copy(BaseModel):
    workspace_id: Uuid
    with_files: bool = False


@bp.get("/chat")
@needs(Right.CHAT)
def new() -> str:
    name, query = request.args.get("agent"), read_form(Listing)
    channel = personal.new_channel(g.actor, name and roster.get_by_name(g.project.id, name).id)
    agents, total = roster.search(g.project.id, query.q, limit=AGENTS_SHOWN)
    choice = {"agents": agents, "has_more_agents": total > AGENTS_SHOWN or bool(query.q)}
    return render_template("personal/chat.html", own_chat=None, chat=chats.show(channel, is_new=True), **choice)


@bp.get("/my-chats")
@needs(Right.READ)
def index() -> str:
    query = read_form(Listing)
    page = paging.page(personal.select_own(g.actor, query.q), query.page)
    return render_template("personal/index.html", page=page, typed=query.q)


@bp.get("/chat/<chat_id>")
@needs(Right.READ)
def show(chat_id: str) -> str:
    chat = personal.get(g.actor, chat_id)
    return render_template("personal/chat.html", own_chat=chat, chat=chats.show(chat.channel))


@bp.get("/chat/<chat_id>/title")
@needs(Right.READ)
def edit_title(chat_id: str) -> str:
    return render_template("personal/rename.html", own_chat=personal.get(g.actor, chat_id), limit=personal.MAX_TITLE)


@bp.post("/chat/<chat_id>/title")
@needs(Right.READ)
@redisplay(edit_title)
def rename(chat_id: str) -> Response:
    personal.rename(g.actor, chat_id, read_form(Title).title)
    return redirect_page(url_for(".show", chat_id=chat_id))


@bp.post("/chat/<chat_id>/pin")
@needs(Right.READ)
def pin(chat_id: str) -> Response:
    personal.pin(g.actor, chat_id, "pinned" in request.form)
    return redirect_page(url_for(".show", chat_id=chat_id))


@bp.get("/chat/<chat_id>/export")
@needs(Right.READ)
def download(chat_id: str) -> Response:
    chat = personal.get(g.actor, chat_id)
    document = "".join(export.as_markdown(chat, cron.parse_zone(locale.zone()))).encode()
    name = "".join(each if each.isalnum() else " " for each in chat.title)
    return send_untrusted(io.BytesIO(document), f"{'-'.join(name.split()) or 'chat'}.md", download=True)


@bp.get("/chat/<chat_id>/copy")
@needs(Right.CHAT)
def choose_workspace(chat_id: str) -> str:
    chat = personal.get(g.actor, chat_id)
    offered = workspaces.list_recent(g.actor, workspaces.ACTIVE, limit=WORKSPACES_OFFERED)
    return render_template("personal/copy.html", own_chat=chat, workspaces=offered)


@bp.post("/chat/<chat_id>/copy")
@needs(Right.CHAT)
@redisplay(choose_workspace)
def copy(chat_id: str) -> Response:
    form = read_form(Copy)
    copied = sharing.copy_to_workspace(g.actor, chat_id, form.workspace_id, with_files=form.with_files)
    said = _("The chat was copied here.") if copied else _("This workspace already has the chat’s messages.")
    return redirect_success(said, url_for("workspaces.chat", workspace_id=form.workspace_id))


@bp.post("/chat/<chat_id>/delete")
@needs(Right.READ)
def delete(chat_id: str) -> Response:
    deletion.delete_chat(g.actor, chat_id)
    return redirect_success(_("The chat was deleted."), url_for(".index"))
