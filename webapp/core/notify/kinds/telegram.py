"""A Telegram chat, reached through a bot."""

import re
from dataclasses import replace
from urllib.parse import parse_qs

from webapp.core.notify import base
from webapp.infra.errors import Invalid
from webapp.infra.text.i18n import _

SERVER = "https://api.telegram.org"
_SEND_MESSAGE_URL = re.compile(r"(.+?)/bot(\d+:[\w-]+)[^?]*\??(.*)")


def normalize(target: base.Target) -> base.Target:
    """The token and the chat may also come in the address of a `sendMessage` call."""
    if found := _SEND_MESSAGE_URL.fullmatch(target.url):
        chat = parse_qs(found[3]).get("chat_id", [target.to])[0]
        target = replace(target, url=found[1], secret=found[2], to=chat)
    if not re.fullmatch(r"[\w:-]+", target.secret, re.ASCII):
        raise Invalid(_("Enter the token that BotFather gave you, such as 123456:ABC-DEF."), field="secret")
    return base.validate_http_target(replace(target, url=target.url.rstrip("/") or SERVER))


def compose(target: base.Target, notice: base.Notice) -> base.Post:
    body = {"chat_id": target.to, "text": notice.text, "link_preview_options": {"is_disabled": True}}
    return base.Post(f"{target.url}/bot{target.secret}/sendMessage", body)


def fault(body: str) -> base.Fault | None:
    match base.parse_json_object(body):
        case {"ok": True}:
            return None
        case {"description": str(text), "parameters": {"retry_after": int(wait)}}:
            return base.Fault(text, transient=True, wait=wait)
        case {"parameters": {"migrate_to_chat_id": int(chat)}}:
            return base.Fault(_("The group has a new chat id, %(chat)s. Enter that one.", chat=chat))
        case answer:
            return base.Fault(str(answer.get("description", body)))


KIND = base.Kind(
    label="Telegram",
    guide=_("Create a bot with @BotFather in Telegram. Add it to the group or channel, or send it a first message."),
    inputs=(
        base.Input("secret", _("Bot token")),
        base.Input("to", _("Chat id"), _("A number such as -1001234567890, or the @name of a public channel.")),
        base.Input("url", _("Bot API address"), _("Only if you run a Bot API server of your own."), required=False),
    ),
    compose=compose,
    limit=4096,
    size=base.utf16_units,
    escape=lambda text: re.sub(r"(?<![A-Za-z0-9/])@(?=\w)", "@\u2060", text),  # U+2060 prevents a mention
    fault=fault,
    normalize=normalize,
)
