"""What a load balancer or a monitor asks."""

from flask import Response

from webapp.api import policies
from webapp.api.responses import ok
from webapp.core.admin import health
from webapp.infra.errors import Unavailable
from webapp.infra.text.i18n import _
from webapp.web.guards import public
from webapp.web.policy import PolicyBlueprint

bp = PolicyBlueprint("health", policies.ANONYMOUS, policies.MANAGEMENT)


@bp.get("/health")
@public
def alive() -> Response:
    """The web server answers. It asks nothing of the other parts."""
    return ok({"status": "ok"})


@bp.get("/ready")
@public
def ready() -> Response:
    """The database and Redis answer, and a worker is alive."""
    parts = health.readiness()
    if missing := [name for name, present in parts.items() if not present]:
        raise Unavailable(_("Not ready. Missing: %(parts)s.", parts=", ".join(missing)))
    return ok({"status": "ready"})
