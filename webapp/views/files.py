"""A working folder: browsing, previews, downloads, uploads and deleting."""

import posixpath

from flask import g, render_template, request, url_for
from werkzeug import Response

from webapp.core import files
from webapp.core.accounts import audit
from webapp.core.accounts.access import Right
from webapp.core.files.scopes import Scope
from webapp.infra.db import paging
from webapp.infra.errors import Invalid, NotFound
from webapp.infra.text.i18n import _
from webapp.views.common import previews, scopes, uploads
from webapp.views.common.blueprints import project_blueprint
from webapp.views.common.downloads import send_sandboxed_page, send_untrusted
from webapp.views.common.flashes import redirect_success
from webapp.views.common.forms import page_number, redisplay
from webapp.web import streams
from webapp.web.guards import needs
from webapp.web.middleware.limits import takes_uploads

bp = project_blueprint("files")
bp.add_app_template_global(scopes.may_change)


@bp.get("/files/<scope>")
@needs(Right.READ)
def index(scope: str) -> str:
    root, owner = scopes.resolve(scope)
    path = _path()
    if path and not (entry := _entry(root)).is_folder:
        return render_template("files/file.html", path=path, entry=entry, **owner)
    found = sorted(
        files.list_folder(root, path),
        key=lambda each: (not each.is_folder, each.name.startswith("."), each.name.casefold()),
    )
    number = max(page_number(), 1)
    entries, more = found[(number - 1) * paging.SIZE : number * paging.SIZE], len(found) > number * paging.SIZE
    return render_template("files/folder.html", path=path, entries=entries, number=number, more=more, **owner)


@bp.get("/files/<scope>/preview")
@needs(Right.READ)
def preview(scope: str) -> str:
    """A chat goes on naming files that have since been deleted."""
    root, _owner = scopes.resolve(scope)
    entry = files.find(root, _path())
    shown = previews.for_file(root, entry) if entry and not entry.is_folder else None
    return render_template(
        "files/_preview.html", scope=scope, path=_path(), entry=entry, preview=shown, written=streams.cursor("written")
    )


@bp.get("/files/<scope>/page")
@needs(Right.READ)
def page(scope: str) -> Response:
    root, _owner = scopes.resolve(scope)
    return send_sandboxed_page(previews.read_page(root, _path()), _path())


@bp.get("/files/<scope>/content")
@needs(Right.READ)
def content(scope: str) -> Response:
    root, _owner = scopes.resolve(scope)
    return send_untrusted(files.open_file(root, _path()), _path(), download="download" in request.args)


@bp.post("/files/<scope>")
@needs(Right.CHAT)
@redisplay(index)
@takes_uploads
def upload(scope: str) -> Response:
    root, _owner = scopes.resolve(scope, to_change=True)
    with uploads.stored(root, _path()) as paths:
        if not paths:
            raise Invalid(_("Choose a file first."))
    return redirect_success(
        _("Added: %(names)s", names=", ".join(map(posixpath.basename, paths))),
        url_for(".index", scope=scope, path=_path() or None),
    )


@bp.post("/files/<scope>/delete")
@needs(Right.CHAT)
def delete(scope: str) -> Response:
    root, _owner = scopes.resolve(scope, to_change=True)
    above, name = posixpath.split(_path())
    files.delete(root, _path(), folders=True)
    if not root.owner_id:
        audit.record(g.actor, "file.deleted", _path())
    return redirect_success(_("%(name)s was deleted.", name=name), url_for(".index", scope=scope, path=above or None))


def _path() -> str:
    return files.clean(request.args.get("path", ""))


def _entry(root: Scope) -> files.Entry:
    if entry := files.find(root, _path()):
        return entry
    raise NotFound(_("There is no file or folder named %(path)s.", path=_path()))
