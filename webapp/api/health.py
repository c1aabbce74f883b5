"""Whether the web server answers at all."""

from flask import Blueprint, Response

from webapp.api.base import MANAGEMENT, ok, public

bp = Blueprint("health", __name__, url_prefix=MANAGEMENT)


@bp.get("/health")
@public
def health() -> Response:
    return ok({"status": "ok"})
