"""An agent's Files tab, and the browser of all agents' files."""

import io
from typing import Any

from flask import Response, g, render_template, request, url_for

from webapp.core.accounts.access import Right
from webapp.core.agents import folders, parse, paths, skills, versions
from webapp.core.authoring import browsing
from webapp.infra.errors import Invalid
from webapp.infra.text import texts
from webapp.infra.text.i18n import _
from webapp.views.agents.base import changes_since_posted, get_agent, posted_version
from webapp.views.common.blueprints import project_blueprint
from webapp.views.common.downloads import send_untrusted
from webapp.views.common.flashes import redirect_success
from webapp.views.common.forms import redisplay
from webapp.web.guards import needs
from webapp.web.middleware.limits import takes_uploads

bp = project_blueprint("agent_files")


@bp.get("/agents/<name>/files")
@needs(Right.READ_AGENTS)
def index(name: str) -> str:
    agent, path = get_agent(name), _asked_path()
    digests = folders.get_version(agent.id, agent.version).digests
    # Someone may have deleted the file while its editor was typing.
    content = b"" if "content" in request.form else folders.get_file(agent.id, path, agent.version)
    return render_template(
        "agents/files.html",
        agent=agent,
        listed=sorted(digests, key=lambda each: (each != paths.MAIN, each)),
        path=path,
        text=_shown(content),
        missed=changes_since_posted(agent),
    )


@bp.post("/agents/<name>/files")
@needs(Right.WRITE_AGENTS)
@redisplay(index)
def save(name: str) -> Any:
    path, text = _asked_path(), texts.normalize_newlines(request.form.get("content", ""))

    def edit(files: folders.Files) -> folders.Files:
        line_end = "\r\n" if b"\r\n" in files.get(path, b"") else "\n"  # a browser does not keep them
        return files | {path: text.replace("\n", line_end).encode()}

    folders.change(g.actor, name, edit, seen=posted_version(), lenient=path != paths.MAIN)
    return redirect_success(_("%(path)s is saved.", path=path), url_for(".index", name=name, path=path))


@bp.post("/agents/<name>/files/add")
@needs(Right.WRITE_AGENTS)
@redisplay(index)
@takes_uploads
def add(name: str) -> Any:
    upload = request.files.get("upload")
    if not (typed := request.form.get("path", "").strip() or (upload and upload.filename)):
        raise Invalid(_("Choose a file to upload, or name a new one."), field="path")
    path = paths.clean(typed + (upload.filename or "") if upload and typed.endswith("/") else typed)
    content = upload.read(paths.MAX_BYTES + 1) if upload else None

    def edit(files: folders.Files) -> folders.Files:
        return files | {path: files.get(path, skills.initial_content(path)) if content is None else content}

    agent = get_agent(name)
    replaces = content is not None and path in folders.get_version(agent.id, agent.version).digests
    folders.change(g.actor, name, edit, lenient=path != paths.MAIN)
    replaced = _("%(path)s replaced a file of the same name. That one is kept under Versions.", path=path)
    return redirect_success(
        replaced if replaces else _("%(path)s is saved.", path=path), url_for(".index", name=name, path=path)
    )


@bp.post("/agents/<name>/files/delete")
@needs(Right.WRITE_AGENTS)
def delete(name: str) -> Any:
    path = _asked_path()
    folders.change(
        g.actor, name, lambda files: {p: files[p] for p in files if p != path}, seen=posted_version(), lenient=True
    )
    said = _("%(path)s is deleted. To bring it back, restore an earlier version.", path=path)
    return redirect_success(said, url_for(".index", name=name))


@bp.get("/agent-files")
@needs(Right.READ_AGENTS)
def browse() -> str:
    path = request.args.get("path", "")
    parts = paths.split_path(path) if path else ()
    number = max(request.args.get("page", 1, int), 1)
    folder, more = browsing.folder_at(g.project.id, parts, number) or (None, False)
    text = _shown(browsing.content_at(g.project.id, path)) if folder is None else None
    return render_template("agents/browse.html", parts=parts, folder=folder, text=text, number=number, more=more)


@bp.get("/agent-files/download")
@needs(Right.READ_AGENTS)
def download() -> Response:
    path = request.args.get("path", "")
    return send_untrusted(io.BytesIO(browsing.content_at(g.project.id, path)), path, download=True)


def _asked_path() -> str:
    return paths.clean(request.args.get("path", paths.MAIN))


def _shown(content: bytes) -> str | None:
    return versions.text_of(content) if len(content) <= parse.MAX_MAIN_BYTES else None
