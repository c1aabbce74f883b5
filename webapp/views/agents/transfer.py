"""Importing and exporting agents in the browser."""

from flask import Response, g, render_template, request, send_file

from webapp.core.accounts.access import Right
from webapp.core.authoring import bundles, transfer
from webapp.infra.errors import Invalid
from webapp.infra.process.config import settings
from webapp.infra.text.i18n import _
from webapp.views.common.blueprints import project_blueprint
from webapp.views.common.forms import redisplay
from webapp.web.guards import needs
from webapp.web.middleware.limits import takes_uploads

bp = project_blueprint("agent_transfer")


@bp.get("/agent-import")
@needs(Right.WRITE_AGENTS)
def index(report: transfer.Report | None = None) -> str:
    return render_template("agents/import.html", report=report, limit=settings().max_upload_mb)


@bp.post("/agent-import")
@needs(Right.WRITE_AGENTS)
@redisplay(index)
@takes_uploads
def upload() -> str:
    """Sending it again, as a reload does, changes nothing."""
    sent = [(file.filename, file.stream) for _name, file in request.files.items(multi=True) if file.filename]
    if not sent:
        raise Invalid(_("Choose a zip, a file or a folder first."), field="file")
    return index(transfer.import_bundle(g.actor, bundles.from_uploads(sent)))


@bp.get("/agent-export")
@needs(Right.READ_AGENTS)
def export() -> Response:
    names = request.args.getlist("name")
    packed = bundles.to_zip(transfer.export(g.actor, names))
    return send_file(packed, "application/zip", True, f"{names[0] if len(names) == 1 else 'agents'}.zip")
