"""Everything that a worker may run. A module in this package registers its work with these decorators."""

from collections.abc import Callable
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

JOBS: dict[str, Callable[..., Any]] = {}
PERIODIC: list[tuple[float, Callable[[], Any]]] = []
AT_START: list[Callable[[], Any]] = []


def job(name: str) -> Callable[[Function], Function]:
    """Lets `job_queue.enqueue` and `job_queue.call` run a function, with JSON arguments."""

    def register(function: Function) -> Function:
        JOBS[name] = function
        return function

    return register


def every(seconds: float) -> Callable[[Function], Function]:
    """Runs a function at start and then after each pause, in every worker at once: it must claim what it does."""

    def register(function: Function) -> Function:
        PERIODIC.append((seconds, function))
        return function

    return register


def at_start(function: Function) -> Function:
    """Runs a quick function once, before the worker takes its first job."""
    AT_START.append(function)
    return function
