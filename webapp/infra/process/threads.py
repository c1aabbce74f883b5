"""Long computations go to a thread, so that they stall no other greenlet."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar

import gevent

from webapp.infra.errors import Problem

Arguments = ParamSpec("Arguments")
T = TypeVar("T")


def run(function: Callable[Arguments, T], *arguments: Arguments.args, **keywords: Arguments.kwargs) -> T:
    """Call the function in a thread and return its result. It must not use the database or Redis."""

    def attempt() -> T | Problem:
        try:
            return function(*arguments, **keywords)
        except Problem as problem:  # gevent would log it as a crash
            return problem

    outcome = gevent.get_hub().threadpool.apply(attempt)
    if isinstance(outcome, Problem):
        raise outcome
    return outcome
