"""Importing and exporting agents in the browser."""

import tempfile

from flask import Response, g, render_template, request, send_file

from webapp.core.access import Right
from webapp.core.agents import bundles, transfer
from webapp.core.config import settings
from webapp.core.errors import Invalid
from webapp.core.i18n import _
from webapp.views.base import needs, project_blueprint, redisplay

bp = project_blueprint("agent_transfer")


@bp.get("/agent-import")
@needs(Right.WRITE_AGENTS)
def index(report: transfer.Report | None = None) -> str:
    return render_template("agents/import.html", report=report, limit=settings().max_upload_mb)


@bp.post("/agent-import")
@needs(Right.WRITE_AGENTS)
@redisplay(index)
def upload() -> str:
    """Sending it again, as a reload does, changes nothing."""
    sent = [(file.filename, file.stream) for _name, file in request.files.items(multi=True) if file.filename]
    if not sent:
        raise Invalid(_("Choose a zip, a file or a folder first."), field="file")
    return index(transfer.bring_in(g.actor, bundles.from_uploads(sent)))


@bp.get("/agent-export")
@needs(Right.READ_AGENTS)
def export() -> Response:
    names = request.args.getlist("name")
    tree = transfer.export(g.actor, names)
    bundles.zipped(tree, packed := tempfile.TemporaryFile())  # noqa: SIM115  the response closes it
    packed.seek(0)
    return send_file(packed, "application/zip", True, f"{names[0] if len(names) == 1 else 'agents'}.zip")
