"""The links of the sidebar."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from flask import g, request, url_for
from flask_login import current_user

from webapp.core.accounts import installation, members, users
from webapp.core.accounts.access import Actor, Right
from webapp.core.accounts.projects import Project
from webapp.core.builds import catalog
from webapp.core.chats import personal
from webapp.core.files.scopes import Scope
from webapp.core.inbox import inbox
from webapp.core.workspaces import workspaces
from webapp.infra.db import store
from webapp.infra.text.i18n import _
from webapp.views.common.blueprints import page_blueprint
from webapp.views.common.rendering.names import workspace_name

bp = page_blueprint("navigation")

SHOWN = 12  # of projects and of workspaces; each has a page that lists them all
CHATS_SHOWN = 20  # where the sidebar holds little else


class Area(NamedTuple):
    endpoint: str
    label: str
    icon: str | None = None
    right: Right = Right.READ

    @property
    def blueprint(self) -> str:
        return self.endpoint.partition(".")[0]


class Link(NamedTuple):
    url: str
    label: str
    icon: str | None = None
    current: bool = False
    endpoint: str = ""


NEW_CHAT = Area("personal.new", _("New chat"), "square-pen", Right.CHAT)
SEARCH, INBOX = Area("search.index", _("Search"), "search"), Area("inbox.index", _("Inbox"), "inbox")
FOR_CHATTING = (NEW_CHAT, SEARCH, INBOX)
MAIN = (
    NEW_CHAT,
    Area("home.index", _("Home"), "house"),
    SEARCH,
    INBOX,
    Area("tasks.index", _("Activity"), "activity"),
    Area("agents.index", _("Agents"), "bot"),
    Area("schedules.index", _("Schedules"), "calendar-clock"),
)
SETTINGS = (
    Area("project_settings.index", _("General"), right=Right.MANAGE),
    Area("members.index", _("People")),
    Area("usage.index", _("Usage and cost")),
    Area("notify.index", _("Notifications")),
    Area("whitelist.index", _("Allowed access")),
    Area("tools.index", _("Tools")),
    Area("mcp.index", _("MCP servers")),
    Area("secrets.index", _("Secrets"), right=Right.MANAGE),
    Area("keys.index", _("API keys"), right=Right.MANAGE),
    Area("audit.index", _("Audit log"), right=Right.MANAGE),
)
ADMIN = (
    Area("providers.index", _("Providers")),
    Area("users.index", _("Users")),
    Area("oidc_settings.index", _("Single sign-on")),
    Area("web_search.index", _("Web search")),
    Area("telegram.index", _("Telegram")),
    Area("status.index", _("Status")),
    Area("admin_audit.index", _("Audit log")),
    Area("admin.index", _("Settings")),
)
OWN_INBOX = (Area("own_inbox.index", _("Inbox"), "inbox"),)
BUILDS = (Area("builds.index", _("Builds"), "hammer"),)
ALL_PROJECTS = (Area("projects.index", _("All projects"), "folder"),)
NEW_PROJECT = (Area("projects.new", _("New project"), "plus"),)
PERSONAL = (Area("account.index", _("Your account"), "user"),)
PARENT_AREAS = {
    "agent_files": "agents",
    "agent_versions": "agents",
    "agent_transfer": "agents",
    "prices": "providers",
    "plans": "tasks",
    "sessions": "tasks",
}


def _is_open(project_id: str) -> bool:
    return "project" in g and g.project.id == project_id


def _links(areas: Iterable[Area], **values: Any) -> list[Link]:
    here = PARENT_AREAS.get(request.blueprint or "", request.blueprint)

    def is_current(area: Area) -> bool:
        if "project_id" in values and not _is_open(values["project_id"]):
            return False
        return request.endpoint == area.endpoint if area == NEW_CHAT else area.blueprint == here

    return [
        Link(url_for(area.endpoint, **values), area.label, area.icon, is_current(area), area.endpoint) for area in areas
    ]


def chat_links(actor: Actor) -> list[Link]:
    here = "".join((request.view_args or {}).get(name, "") for name in ("chat_id", "scope"))
    return [
        Link(
            url_for("personal.show", project_id=actor.project_id, chat_id=chat.id),
            chat.title,
            "pin" if chat.is_pinned else None,
            chat.id in here,
        )
        for chat in store.scalars(personal.select_own(actor).limit(CHATS_SHOWN if actor.only_chats else SHOWN // 2))
    ]


def workspace_links(actor: Actor) -> list[Link]:
    """Those used last, in an order that does not change with each message."""
    here = "".join((request.view_args or {}).get(name, "") for name in ("workspace_id", "scope"))
    return [
        Link(
            url_for("workspaces.chat", project_id=actor.project_id, workspace_id=row.id),
            workspace_name(row),
            "hash",
            row.id in here,
        )
        for row in sorted(workspaces.list_recent(actor, workspaces.ACTIVE, limit=SHOWN), key=lambda row: row.created_at)
    ]


def _project_links(project: Project) -> dict[str, Any]:
    actor = g.actor if _is_open(project.id) else members.actor_for(current_user, project.id)
    main, settings = (FOR_CHATTING, ()) if actor.only_chats else (MAIN, SETTINGS)
    return {
        "waiting": inbox.count(actor),
        "may_write": actor.can(Right.WRITE),
        "workspaces": workspace_links(actor),
        "chats": chat_links(actor),
        "main": _links((area for area in main if actor.can(area.right)), project_id=project.id),
        "settings": _links((area for area in settings if actor.can(area.right)), project_id=project.id),
        "builds": [] if actor.only_chats else _links(BUILDS),
    }


def _build_links(actor: Actor) -> list[Link]:
    """The pages of the build's own project."""
    areas = (area for area in (*MAIN, *SETTINGS) if area != NEW_CHAT and actor.can(area.right))
    return workspace_links(actor) + _links(areas, project_id=actor.project_id)


@bp.app_template_global()
def own_memory_url(project_id: str) -> str:
    return url_for("memory.index", project_id=project_id, scope=Scope.person(project_id, current_user.id).name)


def _links_without_project() -> dict[str, Any]:
    return {"waiting": inbox.count(users.actor_of(current_user)), "main": _links(OWN_INBOX), "settings": []}


def _switcher() -> list[Link]:
    links = [
        Link(url_for("home.index", project_id=project.id), project.name)
        for project in members.list_projects(current_user)[:SHOWN]
    ]
    return links + _links(ALL_PROJECTS + (NEW_PROJECT if installation.may_create(current_user, "projects") else ()))


@bp.app_template_global()
def navigation() -> dict[str, Any]:
    """Outside any project, and in a build, the sidebar stays that of the project where the person works."""
    here = g.get("project")
    in_build = here and catalog.traits_of(here.id).build_workspace_id
    project = (catalog.find_home_project(current_user) or here) if in_build or not here else here
    return {
        "project": project,
        "build": _build_links(g.actor) if in_build and project.id != here.id else [],
        "switcher": _switcher(),
        "builds": _links(BUILDS),
        "admin": _links(ADMIN) if current_user.is_admin else [],
        "personal": _links(PERSONAL)
        + ([Link(own_memory_url(project.id), _("Your memory"), "brain")] if project else []),
        **(_project_links(project) if project else _links_without_project()),
    }
