"""Every action as a route of the tasks API."""

from collections.abc import Callable

from flask import Blueprint, Response, g

from webapp.actions.base import ACTIONS, Action
from webapp.api.base import enter_with_token, needs, ok, read_json, read_query
from webapp.infra.process.discovery import modules_in

bp = Blueprint("tasks_api", __name__, url_prefix="/openapi/projects/<project_id>")
bp.before_request(enter_with_token)


def _view(action: Action) -> Callable[..., Response]:
    read = read_query if action.method == "GET" else read_json

    def view(**path: str) -> Response:
        form = [read(action.schema)] if action.schema else []
        result = action.function(g.actor, *form, **path)
        return ok(result, action.success(result) if callable(action.success) else action.success)

    return needs(action.right)(view)


modules_in("webapp.actions")
for each in ACTIONS.values():
    bp.add_url_rule(each.path, each.function.__name__, _view(each), methods=[each.method])
