"""Tools that save and recall memories across conversations, within one workspace, agent or person."""

from typing import Annotated

from pydantic import Field

from jobs.tools.base import Context, tool
from webapp.core.chats import memory
from webapp.core.tools.tool_list import Group
from webapp.infra.errors import Invalid
from webapp.infra.text.i18n import _


@tool(label=_("Remember things"), group=Group.PEOPLE)
def save_memory(
    context: Context,
    content: Annotated[str, Field(description="One fact, complete in itself.")],
    scope: Annotated[
        str | None, Field(description="core for what you must always know, or archival (the default) for the rest.")
    ] = None,
) -> str:
    """Save something worth remembering in later conversations."""
    section = (scope or "").strip().lower() or "archival"
    if section not in ("core", "archival"):
        raise Invalid("scope must be core or archival.")
    memory.save(context.scope.memory, content, core=section == "core", author=context.agent.name)
    return f"Saved to {section} memory."


@tool(label=_("Look things up in memory"), group=Group.PEOPLE, read_only=True)
def recall_memory(
    context: Context,
    keyword: Annotated[
        str, Field(description="Words that the entry holds. Leave it empty for the newest entries.")
    ] = "",
) -> str:
    """Search what was saved to memory."""
    return memory.as_lines(memory.recall(context.scope, keyword)) or "Nothing in memory matches."
