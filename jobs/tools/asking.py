"""The ask_user tool, which puts a question to the person in the chat."""

from typing import Annotated

from pydantic import Field

from jobs.tools.base import Context, Result, tool
from webapp.core.tools.tool_list import Group
from webapp.infra.text.i18n import _


@tool(label=_("Ask a question"), group=Group.PEOPLE, read_only=True)
def ask_user(context: Context, question: Annotated[str, Field(pattern=r"\S")]) -> Result:
    """Ask the person a question. Their answer comes as the result, or as the next message."""
    return Result(question, ends_turn=True)
