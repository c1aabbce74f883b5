"""What a build has made: its files, its commits and its screenshots."""

import io
import posixpath
from typing import Any

from flask import g

from webapp.core.builds import commits, diffs, history, screenshots
from webapp.infra.process import threads
from webapp.views.builds.base import build_blueprint, render_page
from webapp.views.common.downloads import is_image, send_untrusted
from webapp.views.common.forms import page_number
from webapp.web.guards import public

bp = build_blueprint("build_record")


def _tree() -> history.Tree:
    return history.tree_of(g.viewer.build.project_id, g.viewer.build.head)


@bp.get("/files/", defaults={"path": ""})
@bp.get("/files/<path:path>")
@public
def files(path: str) -> str:
    start, tree = posixpath.join(path, ""), _tree()
    # A folder's name keeps its slash.
    names = {"".join(name.removeprefix(start).partition("/")[:2]) for name in tree if name.startswith(start)}
    if names or not path:
        ordered = sorted(names, key=lambda name: (not name.endswith("/"), name.lower()))
        return render_page("files", path=start, names=ordered)
    text = diffs.as_text(history.read(g.viewer.build.project_id, tree, path))
    return render_page("file", path=path, is_image=is_image(path), text=text and _scrubbed(text))


@bp.get("/raw/<path:path>")
@public
def raw(path: str) -> Any:
    content = history.read(g.viewer.build.project_id, _tree(), path)
    return send_untrusted(io.BytesIO(commits.scrubber(g.viewer.build).content(content)), path)


@bp.get("/changes")
@public
def changes() -> str:
    page = commits.page(g.viewer.build.project_id, page_number())
    return render_page("changes", page=page, scrubbed=_scrubbed)


@bp.get("/changes/<sha>")
@public
def change(sha: str) -> str:
    commit = commits.get(g.viewer.build.project_id, sha)
    found = threads.run(diffs.between, commit.project_id, commit.parent, commit.sha)
    return render_page("change", commit=commit, changes=found, scrubbed=_scrubbed, tree=_tree())


@bp.get("/screenshots", endpoint="screenshots")
@public
def list_screenshots() -> str:
    return render_page("screenshots", page=screenshots.page(g.viewer.build.project_id, page_number()))


@bp.get("/screenshots/<picture_id>.png")
@public
def screenshot(picture_id: str) -> Any:
    return send_untrusted(screenshots.open_file(g.viewer.build.project_id, picture_id), f"{picture_id}.png")


def _scrubbed(text: str) -> str:
    return commits.scrubber(g.viewer.build).text(text)
