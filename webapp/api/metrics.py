"""Prometheus's scrape."""

from flask import Response

from webapp.api.policies import management_blueprint
from webapp.core.accounts.access import Right
from webapp.core.admin import metrics
from webapp.web.guards import needs

bp = management_blueprint("metrics")


@bp.get("/metrics")
@needs(Right.READ_SYSTEM)
def scrape() -> Response:
    text, content_type = metrics.exposition()
    return Response(text, content_type=content_type)
