"""Naming a workspace's channel, and reading its log."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, Field
from typing_extensions import TypedDict

from webapp.actions.base import Limit, Timestamp, Uuid, action, cursor
from webapp.core.accounts.access import Actor, Right
from webapp.core.agents import roster
from webapp.core.chats import channels, events
from webapp.core.chats.channels import ChannelRef
from webapp.core.chats.event_types import MESSAGES, Event, Kind
from webapp.infra import clock
from webapp.infra.db.columns import UUID_PATTERN
from webapp.infra.errors import NotFound
from webapp.infra.text.i18n import _

GROUP = "work-group"
_CHANNEL = re.compile(f"{GROUP}|agent:{UUID_PATTERN}")

LOG_TYPES: dict[str, str] = {
    **dict.fromkeys(MESSAGES, "message"),
    **{kind: str(kind) for kind in (Kind.LLM_REQUEST, Kind.LLM_RESPONSE, Kind.TOOL_CALL, Kind.TOOL_RESPONSE)},
    **dict.fromkeys((Kind.ROUTE, Kind.HAND_OFF, Kind.HAND_BACK, Kind.PLAN, Kind.PROGRESS), "progress"),
    Kind.ERROR: "error",
}
# A provider's private data and its reasoning stay out of the API.
_SHOWN = (
    "provider",
    "model",
    "attempt",
    "usage",
    "ms",
    "call_id",
    "name",
    "files",
    "attachments",
    "reply_to",
    "change",
)


def _logical(name: str) -> str:
    if not _CHANNEL.fullmatch(name):
        raise ValueError(_("This must be work-group, or agent: followed by an agent's id."))
    return name.lower()


class InChannel(BaseModel):
    workspace_id: Uuid
    channel: Annotated[str, AfterValidator(_logical)] = Field(
        description="`work-group`, or `agent:{agent_id}` for the workspace's chat with one agent.",
        json_schema_extra={"pattern": f"^({_CHANNEL.pattern})$"},
    )

    def to_ref(self, project_id: str) -> ChannelRef:
        if self.channel == GROUP:
            return channels.group(project_id, self.workspace_id)
        return channels.with_agent(project_id, self.workspace_id, self.channel.removeprefix("agent:"))

    def readable(self, project_id: str) -> ChannelRef:
        """The chat of an archived agent can still be read; one with an unknown agent cannot."""
        channel = self.to_ref(project_id)
        try:
            if channel.agent_id:
                roster.get_teammate(project_id, channel.agent_id)
        except NotFound:
            if not channels.find(channel.id):
                raise
        return channel


class ChannelNames(TypedDict):
    channel: str
    logical_channel: str
    workspace_id: str


def names(form: InChannel, channel: ChannelRef) -> ChannelNames:
    return {"channel": channel.key, "logical_channel": form.channel, "workspace_id": form.workspace_id}


class Log(TypedDict):
    task_id: str
    message_id: str | None
    agent_id: str | None
    agent_name: str | None
    agent_title: str | None
    agent_avatar: None
    type: str
    data: str
    error_message: str | None
    metadata: dict[str, Any]
    sender_type: str | None
    timestamp: str | None


def log_of(event: Event) -> Log:
    kind, shown = event.kind, {name: value for name, value in event.data.items() if name in _SHOWN}
    return {
        "task_id": event.task_id,
        "message_id": event.task_id if kind in MESSAGES else None,
        "agent_id": event.agent_id,
        "agent_name": event.author if event.agent_id else None,
        "agent_title": event.author_title,
        "agent_avatar": None,
        "type": LOG_TYPES[kind],
        "data": f"{event.data['name']}({event.data['arguments']})" if Kind.TOOL_CALL.matches(event) else event.text,
        "error_message": event.text if _is_failure(event) else None,
        "metadata": shown | (event.data.get("metadata", {}) if Kind.QUESTION.matches(event) else {}),
        "sender_type": "user" if Kind.QUESTION.matches(event) else None,
        "timestamp": clock.iso(event.id),
    }


def _is_failure(event: Event) -> bool:
    if Kind.TOOL_RESPONSE.matches(event) or Kind.HAND_BACK.matches(event):
        return event.data["failed"] and "skipped" not in event.data
    return Kind.ERROR.matches(event)


class LogQuery(InChannel):
    limit: Limit = 50
    before: Timestamp | None = None


class Logs(ChannelNames):
    logs: list[Log]
    has_more: bool
    next_before: str | None


@action("GET", "/channels/logs", Right.READ, _("Here are the channel's logs."))
def channel_logs(actor: Actor, form: LogQuery) -> Logs:
    """Read a channel's logs

    A page holds the newest rows before the cursor, oldest first.
    """
    channel = form.readable(actor.project_id)
    found, more = events.page(channel.id, before=form.before, limit=form.limit, kinds=tuple(LOG_TYPES))
    older = cursor(found[0].id) if more else None
    return {**names(form, channel), "logs": list(map(log_of, found)), "has_more": more, "next_before": older}
