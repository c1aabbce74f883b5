from dataclasses import replace
from typing import Annotated

from pydantic import Field

from jobs.net.guard import Rules
from jobs.notify import sending
from jobs.tools.base import Context, Tool, tool
from webapp.core.agents.profile import PLACEHOLDER
from webapp.core.notify import channels, targets
from webapp.core.notify.base import Target
from webapp.core.tools import secrets
from webapp.core.tools.tool_list import Group
from webapp.infra.errors import Forbidden, Invalid, NotFound
from webapp.infra.text.i18n import _


def _with_channels(plain: Tool, context: Context) -> Tool:
    return replace(plain, description=f"{plain.description}\n{_choices(context)}")


@tool(label=_("Send notices"), group=Group.PEOPLE, adapt=_with_channels)
def notify(
    context: Context,
    content: Annotated[str, Field(description="Plain text. Markdown is not rendered.")],
    channel: Annotated[str | None, Field(description="A channel's name. Leave it out for the first one.")] = None,
) -> str:
    """Send a message to a team chat, a webhook or a mailbox."""
    rules = replace(Rules.for_notices(context.project_id), private=not context.public)
    wanted, inline = (channel or "").strip().casefold(), context.agent.profile.notify_channels
    registered = channels.summaries(context.project_id)
    name = next((row.name for row in registered if row.name.casefold() == wanted), None)
    own = [entry for entry in inline if not wanted or wanted in (entry["name"].casefold(), entry["type"])]
    if own and not name:
        name, whole = own[0]["name"] or own[0]["type"], sending.send(rules, _inline_target(context, own[0]), content)
    elif name := name or next((row.name for row in registered if not wanted), None):
        whole = sending.deliver(rules, channels.get_by_name(context.project_id, name), content)
    else:
        raise NotFound(f"Nothing was sent: there is no such channel. {_choices(context)}")
    return f"Sent to {name}." + ("" if whole else " The text was too long for this channel, so its end was cut off.")


def _choices(context: Context) -> str:
    lines = [f"- {entry['name'] or entry['type']} ({entry['type']})" for entry in context.agent.profile.notify_channels]
    for row in channels.summaries(context.project_id):
        lines.append(f"- {row.name} ({row.type})" + (f": {row.description}" if row.description else ""))
    if not lines:
        return "This project has no channel yet. Tell the user that an owner can add one on the Notifications page."
    return "Channels:\n" + "\n".join(lines)


def _inline_target(context: Context, entry: dict[str, str]) -> Target:
    """A channel that the agent's own AGENT.md describes."""
    if context.public and PLACEHOLDER.search(entry["url"] + entry["secret"]):
        raise Forbidden("A public build cannot use the project's secrets.")
    vault = secrets.Vault(context.project_id, context.sent_secrets)
    url = vault.fill_url(entry["url"])
    try:
        return targets.validate(Target(entry["type"], url, vault.fill(entry["secret"], url)))
    except Invalid as problem:
        raise Invalid(f"The entry under notify_channels in AGENT.md is wrong. {problem.message}") from None
