"""The pane beside the agent form, in which its unsaved values answer messages."""

from flask import Response, g, render_template, request

from webapp.core.accounts.access import Right
from webapp.core.agents import folders, paths
from webapp.core.agents.profile import Profile
from webapp.core.authoring import form
from webapp.core.personal import trials
from webapp.infra.db.columns import storable
from webapp.infra.errors import Invalid
from webapp.infra.text.i18n import _
from webapp.views.agents import editor
from webapp.views.agents.base import bp, get_agent
from webapp.views.chats.component import Chat
from webapp.web.guards import needs
from webapp.web.middleware import locale


@bp.post("/new-agent/trial")
@needs(Right.WRITE_AGENTS)
def try_new() -> str:
    values = editor.posted_values()
    name = form.free_name(g.project.id, request.form.get("name") or values.title)
    return _send(None, form.preview(name, {paths.MAIN: editor.starting_file() or form.BLANK}, values))


@bp.post("/agents/<name>/trial")
@needs(Right.WRITE_AGENTS)
def try_changes(name: str) -> str:
    agent = get_agent(name)
    return _send(agent.id, form.preview(name, folders.get_files(agent.id, agent.version), editor.posted_values()))


@bp.post("/agent-trials/discard")
@needs(Right.WRITE_AGENTS)
def discard_trial() -> Response:
    trials.discard(g.actor, _trial_id())
    return Response(status=204)


def _send(agent_id: str | None, draft: Profile) -> str:
    """The stream shows the answer. So there is something to draw only when a trial begins."""
    if not (content := request.form.get("content", "").replace("\r\n", "\n")).strip():
        raise Invalid(_("Write a message first."), field="content")
    channel = trials.send(g.actor, _trial_id(), agent_id, draft, content, locale.zone())
    if channel.id == _trial_id():
        return ""
    return render_template("agents/_trial_start.html", chat=Chat(channel, composer=False))


def _trial_id() -> str:
    return storable(request.form.get("trial", ""))
