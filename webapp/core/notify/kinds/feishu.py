"""A custom bot in a Feishu or Lark group."""

from typing import Any

from webapp.core.notify import base
from webapp.infra import clock
from webapp.infra.text.i18n import _

THROTTLED = 11232


def compose(target: base.Target, notice: base.Notice) -> base.Post:
    body: dict[str, Any] = {"msg_type": "text", "content": {"text": notice.text}}
    if target.secret:
        timestamp = str(clock.now() // clock.SECOND)
        body |= {"timestamp": timestamp, "sign": base.signature(f"{timestamp}\n{target.secret}".encode(), b"")}
    return base.Post(target.url, body)


KIND = base.Kind(
    label=_("Feishu or Lark"),
    guide=_("In the group’s settings, open Bots, add a custom bot, and copy its webhook address."),
    inputs=(
        base.WEBHOOK_ADDRESS,
        base.Input("secret", _("Signing secret"), _("Only if the bot checks signatures."), required=False),
    ),
    compose=compose,
    limit=19_500,  # the whole body may have 20 KB
    escape=base.neutralize_tags,
    fault=lambda body: base.coded_fault(body, "code", "msg", (THROTTLED,)),
)
