"""What some tasks, such as those of a build, add to an ordinary run. Each hook may run again after a crash."""

from jobs.engine.run import Run
from webapp.core.chats.event_types import Event, ToolResponse
from webapp.core.chats.plans import Plan


class Hooks:
    """What a hook logs with `run.log` is stored with the next step, or at `run.commit()`."""

    def applies_to(self, run: Run) -> bool:
        return True

    def announces_plan(self, run: Run) -> bool:
        """Whether the run plans first, and goes ahead unless the task is in plan mode."""
        return False

    def before_start(self, run: Run) -> None:
        """Whenever a worker takes the task."""

    def briefing(self, run: Run) -> str:
        """Text for the system prompt of every agent."""
        return ""

    def planned(self, run: Run, plan: Plan) -> None:
        """Inside the transaction that announces a plan which does not wait."""

    def after_tool(self, run: Run, response: Event[ToolResponse]) -> None:
        """After each call of a tool that is not read-only."""

    def before_end(self, run: Run) -> None:
        """Before the task completes or fails."""

    def after_stop(self, run: Run) -> None:
        """After the task was stopped or given to another worker. The run can log nothing more."""


_REGISTERED = [Hooks()]


def register(kind: type[Hooks]) -> type[Hooks]:
    _REGISTERED.insert(0, kind())
    return kind


def of(run: Run) -> Hooks:
    return next(hooks for hooks in _REGISTERED if hooks.applies_to(run))
