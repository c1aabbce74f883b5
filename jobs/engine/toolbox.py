"""Which tools an agent has at this moment. The same answer decides what it is offered and what may run."""

from typing import Any

from jobs import registry
from jobs.engine import planning, recall, teamwork
from jobs.engine.context import Conversation
from jobs.engine.run import Run
from jobs.providers.base import ToolSpec
from jobs.tools.base import SOURCES, TOOLS, Tool
from webapp.core import i18n, options


def listed(run: Run) -> dict[str, Tool | str]:
    """The agent's own tools. One that cannot be used now has the reason in its place."""
    tools = [TOOLS[name] for name in run.agent.profile.tools if name in TOOLS]
    tools += (tool for source in SOURCES for tool in source(run.context))
    held_back = planning.holds_back(run)

    def as_of_now(tool: Tool) -> Tool | str:
        if held_back and not tool.read_only:
            return held_back
        return tool.adapt(tool, run.context) if tool.adapt else tool

    return {tool.name: as_of_now(tool) for tool in tools}


def controls(run: Run, conversation: Conversation) -> dict[str, Tool]:
    """The engine's own tools, which take the run in place of a context."""
    tools = [*planning.tools(run), *([] if planning.holds_back(run) else teamwork.tools(run))]
    return {tool.name: tool for tool in (*tools, *recall.tools(conversation))}


def offered(run: Run, conversation: Conversation) -> list[ToolSpec]:
    tools = (listed(run) | controls(run, conversation)).values()
    return [ToolSpec(tool.name, tool.description, tool.parameters()) for tool in tools if isinstance(tool, Tool)]


@registry.at_start
def publish() -> None:
    options.put("tools", [_for_people(tool) for tool in TOOLS.values()])


def _for_people(tool: Tool) -> dict[str, Any]:
    traits = {name: getattr(tool, name) for name in ("name", "description", "read_only", "ask_first", "group")}
    return traits | {"label": i18n.pack(tool.label or tool.name)}
