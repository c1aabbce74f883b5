"""What tasks from one source, such as a build, add to an ordinary run. Each hook may run again after a crash."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from webapp.core.chats.events import Event
from webapp.core.chats.plans import Plan

if TYPE_CHECKING:
    from jobs.engine.run import Run


class Hooks:
    """What a hook logs with `run.log` is stored with the next step, or at `run.commit()`."""

    announces_plan = False  # the run plans first, and goes ahead unless the task is in plan mode

    def briefing(self, run: "Run") -> str:
        """Text for the system prompt of every agent."""
        return ""

    def planned(self, run: "Run", plan: Plan) -> None:
        """Inside the transaction that announces a plan which does not wait."""

    def after_tool(self, run: "Run", response: Event) -> None:
        """After each call of a tool that is not read-only."""

    def before_end(self, run: "Run") -> None:
        """Before the task completes or fails."""


_ORDINARY = Hooks()
_BY_SOURCE: dict[str, Hooks] = {}


def register(source: str) -> Callable[[type[Hooks]], type[Hooks]]:
    def install(kind: type[Hooks]) -> type[Hooks]:
        _BY_SOURCE[source] = kind()
        return kind

    return install


def for_source(source: str) -> Hooks:
    return _BY_SOURCE.get(source, _ORDINARY)
