"""The audit log of a project. The installation's is the same page without one."""

from flask import g, render_template
from pydantic import BaseModel, Field

from webapp.core import audit_log
from webapp.core.access import Right
from webapp.core.i18n import _
from webapp.views.base import needs, project_blueprint, read_form

bp = project_blueprint("audit")

NOUNS = {
    "agent": _("Agent"),
    "plan": _("Plan"),
    "key": _("API key"),
    "member": _("Member"),
    "invitation": _("Invitation"),
    "project": _("Project"),
    "whitelist": _("Allowed access"),
    "provider": _("Model provider"),
    "user": _("User"),
    "password": _("Password"),
    "settings": _("Settings"),
}
VERBS = {
    "added": _("Added"),
    "cancelled": _("Cancelled"),
    "changed": _("Changed"),
    "created": _("Created"),
    "deleted": _("Deleted"),
    "demoted": _("No longer an administrator"),
    "disabled": _("Disabled"),
    "enabled": _("Enabled"),
    "promoted": _("Made an administrator"),
    "removed": _("Removed"),
    "reset": _("Link issued"),
    "revoked": _("Revoked"),
    "rotated": _("Rotated"),
}


class Filter(BaseModel):
    kind: str | None = Field(None, max_length=100)
    before: int | None = Field(None, ge=1, le=2**62)


@bp.get("/audit")
@needs(Right.MANAGE)
def index() -> str:
    return render_log()


def render_log() -> str:
    asked = read_form(Filter)
    rows, older = audit_log.page(g.actor, asked.kind, asked.before)
    return render_template("audit/index.html", rows=rows, older=older, kind=asked.kind, nouns=NOUNS, verbs=VERBS)
