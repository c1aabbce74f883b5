"""The picker that says when a schedule runs. The schedule form and the agent form both show it."""

import contextlib
from typing import Any, NamedTuple

from flask import g, render_template, request

from webapp.core.accounts.access import Right
from webapp.core.schedules import firing
from webapp.core.workspaces import workspaces
from webapp.infra import clock, cron, cron_words
from webapp.infra.errors import Invalid
from webapp.infra.text import locales
from webapp.infra.text.i18n import _
from webapp.views.common.blueprints import project_blueprint
from webapp.web.guards import needs
from webapp.web.middleware import locale

DEFAULT_CRON = "0 0 8 * * MON-FRI"
NEXT_TIMES = 5
RECENT_WORKSPACES = 200

bp = project_blueprint("schedule_picker")


class Preview(NamedTuple):
    words: str
    times: list[int]


@bp.get("/schedule-preview")
@needs(Right.READ_AGENTS)
def preview() -> str:
    prefix = request.args.get("prefix", "")
    expression, zone = (request.args.get(prefix + name, "") for name in ("cron", "zone"))
    return render_template("schedules/_outlook.html", cron=expression, zone=zone)


@bp.app_template_global("schedule_outlook")
def next_runs(expression: str, zone: str) -> Preview:
    """For an expression that cannot be read, the words say why and there are no times."""
    try:
        parsed = cron.parse(expression, zone)
    except Invalid as problem:
        return Preview(problem.message, [])
    return Preview(cron_words.describe(parsed), parsed.upcoming(clock.now(), NEXT_TIMES))


@bp.app_template_global("schedule_words")
def describe(expression: str, zone: str) -> str:
    """They name the zone only where it is not the reader's."""
    when = cron_words.describe(cron.parse(expression, zone))
    return when if zone == locale.zone() else _("%(when)s (%(zone)s)", when=when, zone=zone)


@bp.app_template_global()
def picker_state(prefix: str, entry: dict[str, Any]) -> dict[str, Any]:
    shown = {"cron": entry.get("cron") or DEFAULT_CRON, "workspace": entry.get("workspace") or ""}
    shown["zone"] = entry.get("zone") or ("UTC" if entry.get("cron") else locale.zone())
    if g.get("errors"):
        shown = {name: request.form.get(prefix + name, value) for name, value in shown.items()}
    return shown | {
        "recurrence": _recurrence(shown["cron"], shown["zone"]),
        "zones": sorted({*locales.zones(), shown["zone"]}),
        "workspaces": _workspace_choices(shown["workspace"]),
        "weekdays": cron_words.WEEKDAYS,
        "intervals": [(minutes, cron_words.interval_words(minutes)) for minutes in cron_words.INTERVALS],
    }


def _recurrence(expression: str, zone: str) -> cron_words.Recurrence:
    with contextlib.suppress(Invalid):
        return cron_words.recurrence_of(cron.parse(expression, zone))
    return cron_words.Recurrence()


@bp.app_template_global("schedule_workspace")
def workspace_name(wanted: str) -> str:
    with contextlib.suppress(Invalid):
        return firing.workspace_of(g.project.id, wanted).name or wanted
    return wanted


def _workspace_choices(chosen: str) -> list[tuple[str, str]]:
    if "recent_workspaces" not in g:
        recent = workspaces.list_recent(g.actor, workspaces.ACTIVE, limit=RECENT_WORKSPACES)
        g.recent_workspaces = {each.id: each.name or each.id for each in recent}
    further = [(chosen, workspace_name(chosen))] if chosen and chosen not in g.recent_workspaces else []
    return [("", _("The agent’s own space")), *further, *g.recent_workspaces.items()]
