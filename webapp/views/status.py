"""How the workers and queues are doing, and how long history is kept."""

from typing import Any

from flask import g, render_template, url_for
from pydantic import BaseModel, Field

from webapp.core.admin import health, retention, workers
from webapp.infra.db import database, options
from webapp.infra.text.i18n import _
from webapp.views.common.blueprints import admin_blueprint
from webapp.views.common.flashes import redirect_success
from webapp.views.common.forms import read_form, redisplay

QUEUES_SHOWN = 20

bp = admin_blueprint("status")


class Retention(BaseModel):
    days: int | None = Field(None, ge=1, le=retention.MAX_DAYS)


def _figures() -> dict[str, Any]:
    queues, free_disk = health.queues(), health.free_disk()
    return {
        "workers": workers.list_alive(),
        "queues": queues[:QUEUES_SHOWN],
        "running": sum(queue.running for queue in queues),
        "waiting": sum(queue.waiting for queue in queues),
        "awaiting_approval": health.awaiting_approval(),
        "outcomes": health.recent_outcomes(3600),
        "redis": health.is_redis_up(),
        "database": "SQLite" if database.is_sqlite() else "PostgreSQL",
        "free_disk": free_disk,
        "low_disk": free_disk < health.LOW_DISK_BYTES,
        "sandbox": options.get("sandbox"),
    }


@bp.get("/status")
def index() -> str:
    return render_template("status/index.html", days=retention.days(), **_figures())


@bp.post("/status")
@redisplay(index)
def set_retention() -> Any:
    retention.set_days(g.actor, read_form(Retention).days)
    return redirect_success(_("The settings are saved."), url_for(".index"))
