"""A webhook of a Discord channel."""

import re

from webapp.core.notify import base
from webapp.infra.text.i18n import _

NO_PREVIEWS = 4
_LINK_OR_MARKUP = re.compile(r"(https?://[^\s<>\[\]()]+)|[\\*_~`|<>#\[\]]")


def compose(target: base.Target, notice: base.Notice) -> base.Post:
    # Without `wait`, Discord answers before it knows whether the message was kept.
    url = target.url if "wait=true" in target.url else base.with_query(target.url, "wait=true")
    return base.Post(url, {"content": notice.text, "allowed_mentions": {"parse": []}, "flags": NO_PREVIEWS})


def fault(body: str) -> base.Fault | None:
    answer = base.parse_json_object(body)
    if "id" in answer or not body:
        return None
    wait = answer.get("retry_after")
    return base.Fault(str(answer.get("message", body)), wait=wait if isinstance(wait, int | float) else 0)


KIND = base.Kind(
    label="Discord",
    guide=_("In the channel’s settings, open Integrations, create a webhook, and copy its address."),
    inputs=(base.WEBHOOK_ADDRESS,),
    compose=compose,
    limit=2000,
    size=base.utf16_units,
    escape=lambda text: _LINK_OR_MARKUP.sub(lambda found: found[1] or "\\" + found[0], text),
    fault=fault,
)
