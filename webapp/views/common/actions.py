"""Pages that show the result of an action."""

import functools
from collections.abc import Callable
from typing import Any

from flask import g

from webapp.actions.base import ACTIONS
from webapp.views.common.forms import read_form
from webapp.web import idempotency
from webapp.web.guards import View, needs


def performs(function: Callable[..., Any]) -> Callable[[View], Callable[..., Any]]:
    """The action checks the right, reads the form and does the work. The view gets its result, and only renders it."""
    action = ACTIONS[function]

    def decorate(render: View) -> Callable[..., Any]:
        @functools.wraps(render)
        def view(**path: str) -> Any:
            form = [read_form(action.schema)] if action.schema else []
            return render(function(g.actor, *form, **path, **idempotency.arguments_for(action)))

        return needs(action.right)(view)

    return decorate
