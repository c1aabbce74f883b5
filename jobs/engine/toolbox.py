"""Which tools an agent has at this moment. The same answer decides what it is offered and what may run."""

from typing import Any

from jobs import registry
from jobs.engine import approvals, planning, recall, steps, teamwork
from jobs.engine.context import Conversation
from jobs.engine.run import Run
from jobs.providers.base import ToolSpec
from jobs.tools.base import SOURCES, TOOLS, Tool
from webapp.infra.db import options
from webapp.infra.text import i18n


def agent_tools(run: Run) -> dict[str, Tool | str]:
    """The agent's own tools. One that cannot be used now has the reason in its place."""
    tools = [TOOLS[name] for name in run.agent.profile.tools if name in TOOLS]
    tools += (tool for source in SOURCES for tool in source(run.context))
    refusal = planning.side_effect_refusal(run)

    def current_form(tool: Tool) -> Tool | str:
        if refusal and not tool.read_only:
            return refusal
        if not run.task.attended and approvals.always_asks(run, tool):
            return approvals.NOBODY_TO_ASK
        return tool.adapt(tool, run.context) if tool.adapt else tool

    return {tool.name: current_form(tool) for tool in tools}


def engine_tools(run: Run, conversation: Conversation) -> dict[str, Tool]:
    """The engine's own tools, which take the run in place of a context."""
    may_hand_off = not (planning.is_planning(run) or planning.lacks_approval(run))
    tools = [*steps.tools(run), *planning.tools(run), *teamwork.tools(run, may_hand_off)]
    return {tool.name: tool for tool in (*tools, *recall.tools(conversation))}


def offered(run: Run, conversation: Conversation) -> list[ToolSpec]:
    tools = (agent_tools(run) | engine_tools(run, conversation)).values()
    return [ToolSpec(tool.name, tool.description, tool.parameters()) for tool in tools if isinstance(tool, Tool)]


@registry.at_start
def publish() -> None:
    options.put("tools", [_describe(tool) for tool in TOOLS.values()])


def _describe(tool: Tool) -> dict[str, Any]:
    traits = {name: getattr(tool, name) for name in ("name", "description", "read_only", "ask_first", "group")}
    return traits | {"label": i18n.pack(tool.label or tool.name)}
