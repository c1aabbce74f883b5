"""What agents have saved in a workspace, for themselves or about the reader: people read, correct and remove it."""

from flask import g, render_template, request, url_for
from pydantic import BaseModel, Field
from werkzeug import Response

from webapp.core.accounts.access import Right
from webapp.core.chats import audience, memory
from webapp.infra.db import paging
from webapp.infra.text.i18n import _
from webapp.views.common import scopes
from webapp.views.common.blueprints import project_blueprint
from webapp.views.common.flashes import redirect_success
from webapp.views.common.forms import read_form, redisplay
from webapp.web.guards import needs

bp = project_blueprint("memory")


class Cursor(BaseModel):
    before: int | None = Field(None, ge=1, lt=2**31)


class Correction(BaseModel):
    text: str = ""


@bp.get("/memory/<scope>")
@needs(Right.READ)
def index(scope: str) -> str:
    return _page(scope)


def _page(scope: str, memory_id: int | None = None) -> str:
    root, owner = scopes.resolve(scope)
    before = read_form(Cursor).before
    found = memory.entries(root, all_users=audience.sees_outsiders(g.actor), before=before, limit=paging.SIZE + 1)
    entries, more = found[: paging.SIZE], len(found) > paging.SIZE
    return render_template("memory/index.html", entries=entries, more=more, before=before, refused=memory_id, **owner)


@bp.post("/memory/<scope>/<int(max=2147483647):memory_id>")
@needs(Right.CHAT)
@redisplay(_page)
def correct(scope: str, memory_id: int) -> Response:
    memory.correct(g.actor, scopes.resolve(scope)[0], memory_id, read_form(Correction).text)
    return redirect_success(_("The memory was corrected."), _back(scope))


@bp.post("/memory/<scope>/<int(max=2147483647):memory_id>/remove")
@needs(Right.CHAT)
def remove(scope: str, memory_id: int) -> Response:
    memory.remove(g.actor, scopes.resolve(scope)[0], memory_id)
    return redirect_success(_("The memory was removed."), _back(scope))


def _back(scope: str) -> str:
    return url_for(".index", scope=scope, before=request.form.get("before") or None)
