from typing import Any

from flask import g, render_template, request, url_for
from pydantic import BaseModel

from webapp.core.accounts.access import Right
from webapp.core.notify import channels, kinds
from webapp.core.notify.base import Target
from webapp.core.notify.kinds import webhook
from webapp.infra.crypto import MASK
from webapp.infra.errors import Invalid, NotFound, Problem
from webapp.infra.text.i18n import _
from webapp.views.common import once
from webapp.views.common.blueprints import project_blueprint
from webapp.views.common.flashes import redirect_error, redirect_success
from webapp.views.common.forms import read_form, redisplay
from webapp.web.guards import needs

bp = project_blueprint("notify")


class ChannelForm(BaseModel):
    name: str = ""
    description: str = ""
    gets_inbox: bool = False
    url: str = ""
    secret: str = ""
    drop_secret: bool = False
    to: str = ""
    sender: str = ""
    user: str = ""

    def target(self, kind: str, secret: str) -> Target:
        return Target(kind, self.url.strip(), secret, self.to, self.sender, self.user)


@bp.get("/notify")
@needs(Right.READ_AGENTS)
def index() -> str:
    return render_template(
        "notify/index.html",
        channels=channels.list_all(g.project.id),
        kinds=kinds.available(),
        signing_secret=once.pop(),
    )


@bp.get("/notify/new/<kind>")
@needs(Right.MANAGE)
def new(kind: str) -> str:
    try:
        chosen = kinds.get(kind)
    except Invalid as problem:
        raise NotFound(problem.message) from None
    first = not channels.summaries(g.project.id)
    return render_template("notify/form.html", kind=chosen, channel=None, target=Target(kind), first=first)


@bp.post("/notify/new/<kind>")
@needs(Right.MANAGE)
@redisplay(new)
def create(kind: str) -> Any:
    form = read_form(ChannelForm)
    secret = form.secret or (webhook.new_secret() if kind == "webhook" else "")
    channel = channels.create(g.actor, form.name, form.target(kind, secret), form.description, form.gets_inbox)
    return _saved(channel, secret)


@bp.get("/notify/channels/<name>")
@needs(Right.MANAGE)
def edit(name: str) -> str:
    channel = channels.get_by_name(g.project.id, name)
    return render_template("notify/form.html", kind=kinds.get(channel.type), channel=channel, target=channel.masked)


@bp.post("/notify/channels/<name>")
@needs(Right.MANAGE)
@redisplay(edit)
def save(name: str) -> Any:
    form = read_form(ChannelForm)
    target = form.target(channels.get_by_name(g.project.id, name).type, "" if form.drop_secret else form.secret or MASK)
    return _saved(channels.change(g.actor, name, target, form.description, form.gets_inbox, form.name), form.secret)


@bp.post("/notify/channels/<name>/test")
@needs(Right.MANAGE)
def test(name: str) -> Any:
    try:
        channels.send_test(g.actor, name)
    except Problem as problem:
        return redirect_error(problem, url_for(".index", agent=request.args.get("agent")))
    return redirect_success(_("The test was delivered to %(name)s.", name=name), _back())


@bp.post("/notify/channels/<name>/allow")
@needs(Right.WRITE_SYSTEM)
def allow(name: str) -> Any:
    channels.allow_site(g.actor, name)
    return test(name=name)


@bp.post("/notify/channels/<name>/delete")
@needs(Right.MANAGE)
def delete(name: str) -> Any:
    channels.remove(g.actor, name)
    return redirect_success(_("The channel is deleted."), url_for(".index"))


def _saved(channel: channels.NotifyChannel, new_secret: str) -> Any:
    saved = _("The channel is saved.")
    response = test(name=channel.name) if "test" in request.form else redirect_success(saved, _back())
    if channel.type == "webhook" and new_secret and channel.target.secret:
        page = url_for(".index", agent=request.args.get("agent"))
        return once.show_once(webhook.for_libraries(channel.target.secret), page)
    return response


def _back() -> str:
    """To the agent that the person came from, if any."""
    agent = request.args.get("agent")
    return url_for("agents.overview", name=agent) if agent else url_for(".index")
