"""What Ctrl+K offers: pages, own chats, workspaces, agents and projects by name, and a search of the chats."""

from collections.abc import Callable, Iterable
from typing import Any

from flask import g, render_template, request, url_for
from flask_login import current_user

from webapp.core.accounts import members
from webapp.core.accounts.access import Right
from webapp.core.agents import roster
from webapp.core.agents.tables import Agent
from webapp.core.chats import audience, personal
from webapp.core.workspaces import workspaces
from webapp.infra.db import store
from webapp.infra.text.i18n import _, translate
from webapp.infra.text.tokenize import fold
from webapp.views.common.blueprints import project_blueprint
from webapp.views.common.rendering.names import workspace_name
from webapp.views.navigation import Link, navigation
from webapp.views.search import MAX_TYPED
from webapp.web.guards import needs

bp = project_blueprint("jump")

SHOWN = 7  # of each kind


@bp.get("/jump")
@needs(Right.READ)
def options() -> str:
    typed = request.args.get("q", "").strip()[:MAX_TYPED]
    offered = [
        (kind, link)
        for kind, find in (
            (_("Page"), _pages),
            (_("Chat"), _chats),
            (_("Workspace"), _workspaces),
            (_("Agent"), _agents),
            (_("Project"), _projects),
        )
        for link in find(fold(typed))
    ]
    offered.sort(key=lambda option: _distance(option[1].label, fold(typed)))
    return render_template("search/_options.html", typed=typed, offered=offered)


def _distance(name: str, wanted: str) -> tuple[bool, bool]:
    """The very name comes first, and then names that start with what was typed."""
    return fold(name) != wanted, not fold(name).startswith(wanted)


def _closest(things: Iterable[Any], name_of: Callable[[Any], str], wanted: str) -> list[Any]:
    """Matched here, since SQLite ignores the case of English letters only."""
    fitting = (thing for thing in things if wanted in fold(name_of(thing)))
    return sorted(fitting, key=lambda thing: _distance(name_of(thing), wanted))[:SHOWN]


def _pages(wanted: str) -> list[Link]:
    nav = navigation()
    links = [link for part in ("main", "builds", "settings", "admin", "personal") for link in nav[part]]
    links.append(Link(url_for("account.index", _anchor="field-language"), _("Language")))
    if not g.actor.only_chats:
        links += [Link(url_for("tasks.index"), _("Tasks")), Link(url_for("plans.index"), _("Plans"))]
    if audience.sees_outsiders(g.actor):
        links.append(Link(url_for("sessions.index"), _("Sessions")))
    if current_user.is_admin:
        links += [Link(url_for("prices.index"), _("Prices")), Link(url_for("usage.limits"), _("Limits"))]
    return _closest((link._replace(label=translate(link.label)) for link in links), lambda link: link.label, wanted)


def _chats(wanted: str) -> list[Link]:
    return [
        Link(url_for("personal.show", chat_id=chat.id), chat.title, "message-square")
        for chat in store.scalars(personal.select_own(g.actor, wanted).limit(SHOWN))
    ]


def _workspaces(wanted: str) -> list[Link]:
    return [
        Link(url_for("workspaces.chat", workspace_id=row.id), workspace_name(row), "hash")
        for row in workspaces.search(g.actor, wanted, SHOWN)
    ]


def _agents(wanted: str) -> list[Link]:
    rows = store.rows(roster.select_all(g.project.id).with_only_columns(Agent.name, Agent.title))
    return [
        Link(
            url_for("personal.new", agent=row.name)
            if g.actor.only_chats
            else url_for("agents.overview", name=row.name),
            row.title or row.name,
            "bot",
        )
        for row in _closest(rows, lambda row: f"{row.title} {row.name}".strip(), wanted)
    ]


def _projects(wanted: str) -> list[Link]:
    return [
        Link(url_for("home.index", project_id=project.id), project.name, "folder")
        for project in _closest(members.list_projects(current_user), lambda project: project.name, wanted)
    ]
