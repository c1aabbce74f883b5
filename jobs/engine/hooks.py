"""What tasks from one source, such as a build, add to an ordinary run. Each hook may run again after a crash."""

from collections.abc import Callable

from jobs.engine.run import Run
from webapp.core.chats.event_types import Event, ToolResponse
from webapp.core.chats.plans import Plan
from webapp.core.chats.tasks import Source


class Hooks:
    """What a hook logs with `run.log` is stored with the next step, or at `run.commit()`."""

    announces_plan = False  # the run plans first, and goes ahead unless the task is in plan mode

    def briefing(self, run: Run) -> str:
        """Text for the system prompt of every agent."""
        return ""

    def planned(self, run: Run, plan: Plan) -> None:
        """Inside the transaction that announces a plan which does not wait."""

    def after_tool(self, run: Run, response: Event[ToolResponse]) -> None:
        """After each call of a tool that is not read-only."""

    def before_end(self, run: Run) -> None:
        """Before the task completes or fails."""


_DEFAULT = Hooks()
_BY_SOURCE: dict[str, Hooks] = {}


def register(source: Source) -> Callable[[type[Hooks]], type[Hooks]]:
    def install(kind: type[Hooks]) -> type[Hooks]:
        _BY_SOURCE[source] = kind()
        return kind

    return install


def of(run: Run) -> Hooks:
    return _BY_SOURCE.get(run.task.source, _DEFAULT)
