"""Serving an action of the tasks API as a page."""

import functools
from collections.abc import Callable
from typing import Any

from flask import g

from webapp.actions.base import ACTIONS
from webapp.actions.guard import View, needs
from webapp.views.forms import read_form


def performs(function: Callable[..., Any]) -> Callable[[View], Callable[..., Any]]:
    """The action checks the right, reads the form and does the work. The view gets its result, and only renders it."""
    action = ACTIONS[function]

    def decorate(render: View) -> Callable[..., Any]:
        @functools.wraps(render)
        def view(**path: str) -> Any:
            form = [read_form(action.schema)] if action.schema else []
            return render(function(g.actor, *form, **path))

        return needs(action.right)(view)

    return decorate
