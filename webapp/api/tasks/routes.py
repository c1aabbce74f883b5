"""Every action as a route of the tasks API."""

from collections.abc import Callable

from flask import Response, g

from webapp.actions.base import ACTIONS, Action
from webapp.api import policies
from webapp.api.inputs import read_json, read_query
from webapp.api.responses import ok
from webapp.infra.process.discovery import modules_in
from webapp.web import idempotency
from webapp.web.guards import needs
from webapp.web.policy import PolicyBlueprint

bp = PolicyBlueprint("tasks_api", policies.WITH_TOKEN, "/openapi/projects/<project_id>")


def _view(action: Action) -> Callable[..., Response]:
    read = read_query if action.method == "GET" else read_json

    def view(**path: str) -> Response:
        form = [read(action.schema)] if action.schema else []
        result = action.function(g.actor, *form, **path, **idempotency.arguments_for(action))
        return ok(result, action.success(result) if callable(action.success) else action.success)

    return needs(action.right)(view)


modules_in("webapp.actions")
for each in ACTIONS.values():
    bp.add_url_rule(each.path, each.function.__name__, _view(each), methods=[each.method])
