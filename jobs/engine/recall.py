"""Finding what was said in turns that the model now sees only as a summary."""

from typing import Annotated

from pydantic import Field

from jobs.engine.context import Conversation
from jobs.engine.run import Run
from jobs.tools.base import Tool, from_function
from webapp.core.chats import history
from webapp.infra import clock

HITS = 20
AROUND = 400  # characters on each side of a match


def search_chat(
    run: Run, keyword: Annotated[str, Field(min_length=1, description="A word or an exact phrase.")]
) -> str:
    """Search every earlier message of this chat, for a detail that the summary leaves out."""
    lines = []
    for event in history.search_messages(run.task.channel_id, keyword, HITS):
        at = max(event.text.lower().find(keyword.lower()), 0)
        lines.append(
            f"[{clock.iso(event.id, 'minutes')}, {event.author}] {event.text[max(at - AROUND, 0) : at + AROUND]}"
        )
    return "\n".join(lines) or "No message holds that."


_SEARCH = from_function(search_chat, read_only=True)


def tools(conversation: Conversation) -> list[Tool]:
    return [_SEARCH] if conversation.summary else []
