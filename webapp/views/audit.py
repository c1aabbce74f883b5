"""The audit log of a project. The installation's is the same page without one."""

from flask import g, render_template
from pydantic import BaseModel, Field

from webapp.core.accounts import audit_log
from webapp.core.accounts.access import Right
from webapp.infra.text import i18n
from webapp.infra.text.i18n import _
from webapp.views.common.blueprints import admin_blueprint, project_blueprint
from webapp.views.common.forms import read_form
from webapp.web.guards import needs

bp = project_blueprint("audit")
everywhere = admin_blueprint("admin_audit")
bp.add_app_template_filter(i18n.unpack)

# The two halves of an entry's `noun.verb`. One that is not listed shows as it is stored.
NOUNS = {
    "agent": _("Agent"),
    "plan": _("Plan"),
    "key": _("API key"),
    "member": _("Member"),
    "invitation": _("Invitation"),
    "project": _("Project"),
    "workspace": _("Workspace"),
    "file": _("File"),
    "schedule": _("Schedule"),
    "notify_channel": _("Notification channel"),
    "secret": _("Secret"),
    "whitelist": _("Allowed access"),
    "access": _("Request for access"),
    "mcp_server": _("MCP server"),
    "build": _("Build"),
    "provider": _("Model provider"),
    "price": _("Price"),
    "budget": _("Budget"),
    "web_search": _("Web search"),
    "telegram": _("Telegram"),
    "user": _("User"),
    "password": _("Password"),
    "oidc": _("Single sign-on"),
    "identity": _("Linked account"),
    "settings": _("Settings"),
}
VERBS = {
    "added": _("Added"),
    "archived": _("Archived"),
    "cancelled": _("Cancelled"),
    "changed": _("Changed"),
    "confirmed": _("Approved"),
    "created": _("Created"),
    "declined": _("Declined"),
    "deleted": _("Deleted"),
    "demoted": _("No longer an administrator"),
    "disabled": _("Disabled"),
    "enabled": _("Enabled"),
    "expired": _("Expired"),
    "exported": _("Exported"),
    "hidden": _("Made private"),
    "linked": _("Linked"),
    "memory_replaced": _("Memory replaced"),
    "promoted": _("Made an administrator"),
    "published": _("Published"),
    "rejected": _("Rejected"),
    "removed": _("Removed"),
    "reset": _("Link issued"),
    "restored": _("Restored"),
    "revised": _("Sent back for changes"),
    "revoked": _("Revoked"),
    "rotated": _("Rotated"),
    "run": _("Run by hand"),
    "saved": _("Saved"),
    "shared": _("Shared with every project"),
    "skipped": _("Skipped"),
    "trusted": _("Trusted"),
    "turned_off": _("Turned off"),
    "turned_on": _("Turned on"),
    "unlinked": _("Unlinked"),
}


class Filter(BaseModel):
    kind: str | None = Field(None, max_length=100)
    before: int | None = Field(None, ge=1, le=2**62)


@bp.get("/audit")
@needs(Right.MANAGE)
def index() -> str:
    return _render_log()


@everywhere.get("/audit", endpoint="index")
def of_installation() -> str:
    return _render_log()


def _render_log() -> str:
    asked = read_form(Filter)
    rows, older = audit_log.page(g.actor, asked.kind, asked.before)
    return render_template("audit/index.html", rows=rows, older=older, kind=asked.kind, nouns=NOUNS, verbs=VERBS)
