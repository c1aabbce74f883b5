from flask import Response, g, request
from pydantic import BaseModel

from webapp.api.inputs import read_json
from webapp.api.policies import management_blueprint
from webapp.api.responses import ok
from webapp.core.accounts.access import Right
from webapp.core.tools import whitelist
from webapp.core.tools.whitelist import Category
from webapp.web.guards import needs

bp = management_blueprint("whitelist_api")


class Entry(BaseModel):
    value: str


@bp.get("/sandbox/whitelist")
@needs(Right.READ_SYSTEM)
def index() -> Response:
    return ok({category.value: _entries(category) for category in Category})


@bp.post("/sandbox/whitelist/<name>")
@needs(Right.WRITE_SYSTEM)
def add(name: str) -> Response:
    category, value = whitelist.parse_category(name), read_json(Entry).value
    return _change(category, value, whitelist.add(g.actor, category, value))


@bp.delete("/sandbox/whitelist/<name>")
@needs(Right.WRITE_SYSTEM)
def remove(name: str) -> Response:
    category, value = whitelist.parse_category(name), request.args.get("value", "")
    return _change(category, value, whitelist.remove(g.actor, category, value))


def _entries(category: Category) -> list[str]:
    return list(whitelist.entries(g.actor.project_id, category))


def _change(category: Category, value: str, changed: bool) -> Response:
    return ok({"category": category.value, "value": value, "changed": changed, "entries": _entries(category)})
