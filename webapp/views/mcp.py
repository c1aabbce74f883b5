"""A project's MCP servers. Members see them, and administrators change them."""

from typing import Any, Literal

from flask import g, render_template, request, url_for
from pydantic import BaseModel

from webapp.core.accounts.access import Right
from webapp.core.tools.mcp import catalogue, servers
from webapp.core.tools.mcp.connection import Connection, read_pairs, split_command
from webapp.infra.text.i18n import _
from webapp.views.common.blueprints import project_blueprint
from webapp.views.common.flashes import redirect_success
from webapp.views.common.forms import read_form, redisplay
from webapp.web.guards import needs
from webapp.web.htmx import redirect_page

bp = project_blueprint("mcp")
Way = Literal["command", "address"]


class PasteForm(BaseModel):
    text: str
    shared: bool = False


class ServerForm(BaseModel):
    name: str = ""
    command: str = ""
    folder: str = ""
    env: str = ""
    url: str = ""
    headers: str = ""
    seconds: int = servers.DEFAULT_SECONDS
    shared: bool = False

    def connection(self) -> Connection:
        env, headers = read_pairs(self.env, "env"), read_pairs(self.headers, "headers")
        return Connection(split_command(self.command), self.folder.strip(), env, self.url.strip(), headers)


@bp.get("/mcp")
@needs(Right.READ_AGENTS)
def index() -> str:
    return render_template("mcp/index.html", servers=servers.list_all(g.project.id))


@bp.get("/mcp/new")
@needs(Right.WRITE_SYSTEM)
def paste() -> str:
    return render_template("mcp/paste.html")


@bp.post("/mcp/new")
@needs(Right.WRITE_SYSTEM)
@redisplay(paste)
def add_pasted() -> Any:
    form = read_form(PasteForm)
    added = servers.add_pasted(g.actor, form.text, shared=form.shared)
    return redirect_page(url_for(".show", server_id=added[0].id) if len(added) == 1 else url_for(".index"))


@bp.get("/mcp/new/<any(command, address):way>")
@needs(Right.WRITE_SYSTEM)
def new(way: Way) -> str:
    return render_template(
        "mcp/form.html", server=None, way=way, connection=Connection(), seconds=servers.DEFAULT_SECONDS
    )


@bp.post("/mcp/new/<any(command, address):way>")
@needs(Right.WRITE_SYSTEM)
@redisplay(new)
def create(way: Way) -> Any:
    form = read_form(ServerForm)
    server = servers.add(g.actor, form.name, form.connection(), shared=form.shared, seconds=form.seconds)
    return redirect_page(url_for(".show", server_id=server.id))


@bp.get("/mcp/<server_id>")
@needs(Right.READ_AGENTS)
def show(server_id: str) -> str:
    server = servers.get(g.project.id, server_id)
    return render_template("mcp/show.html", server=server, tools=catalogue.tools_of(server))


@bp.get("/mcp/<server_id>/edit")
@needs(Right.WRITE_SYSTEM)
def edit(server_id: str) -> str:
    server = servers.get(g.project.id, server_id)
    connection = servers.connection_of(server).masked()
    way = "command" if connection.command else "address"
    return render_template("mcp/form.html", server=server, way=way, connection=connection, seconds=server.seconds)


@bp.post("/mcp/<server_id>/edit")
@needs(Right.WRITE_SYSTEM)
@redisplay(edit)
def save(server_id: str) -> Any:
    form = read_form(ServerForm)
    servers.change(g.actor, server_id, form.connection(), shared=form.shared, seconds=form.seconds)
    return redirect_success(_("The server is saved."), url_for(".show", server_id=server_id))


@bp.post("/mcp/<server_id>/switch")
@needs(Right.WRITE_SYSTEM)
def switch(server_id: str) -> Any:
    servers.set_enabled(g.actor, server_id, request.form.get("on") == "true")
    return redirect_page(url_for(".show", server_id=server_id))


@bp.post("/mcp/<server_id>/trust")
@needs(Right.WRITE_SYSTEM)
def trust(server_id: str) -> Any:
    servers.trust(g.actor, server_id, request.form.getlist("trusted"))
    return redirect_success(_("The server is saved."), url_for(".show", server_id=server_id))


@bp.post("/mcp/<server_id>/remove")
@needs(Right.WRITE_SYSTEM)
def remove(server_id: str) -> Any:
    servers.remove(g.actor, server_id)
    return redirect_success(_("The server is removed."), url_for(".index"))
