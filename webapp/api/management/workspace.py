"""/api/v1/workspace: every agent's folder as one tree."""

from typing import Any

from flask import Response, g
from pydantic import BaseModel

from webapp.api.inputs import read_json, read_query
from webapp.api.policies import management_blueprint
from webapp.api.responses import ok
from webapp.core.accounts.access import Right
from webapp.core.authoring import browsing
from webapp.web.guards import needs

bp = management_blueprint("workspace_api")

ROOT_NAME = ".oryxos"


class Location(BaseModel):
    path: str


class NewFile(Location):
    content: str


@bp.get("/workspace/tree")
@needs(Right.READ_AGENTS)
def tree() -> Response:
    return ok(_node(ROOT_NAME, "", browsing.tree(g.actor.project_id)))


@bp.get("/workspace/file")
@needs(Right.READ_AGENTS)
def read() -> Response:
    return ok(browsing.read(g.actor.project_id, read_query(Location).path))


@bp.post("/workspace/file")
@needs(Right.WRITE_AGENTS)
def write() -> Response:
    body = read_json(NewFile)
    browsing.write(g.actor, body.path, body.content)
    return ok()


def _node(name: str, path: str, folder: browsing.Tree | None) -> dict[str, Any]:
    children = [_node(child, f"{path}/{child}".lstrip("/"), inner) for child, inner in sorted((folder or {}).items())]
    return {"name": name, "path": path, "type": "file" if folder is None else "dir", "children": children}
