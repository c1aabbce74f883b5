"""A custom robot in a DingTalk group."""

from urllib.parse import urlencode

from webapp.core.notify import base
from webapp.infra import clock
from webapp.infra.text.i18n import _

BUSY, THROTTLED = -1, (130101, 410100)


def compose(target: base.Target, notice: base.Notice) -> base.Post:
    url = target.url
    if target.secret:
        timestamp = clock.now() // 1000
        sign = base.signature(target.secret.encode(), f"{timestamp}\n{target.secret}".encode())
        url = base.with_query(url, urlencode({"timestamp": timestamp, "sign": sign}))
    return base.Post(url, {"msgtype": "text", "text": {"content": notice.text}, "at": {"isAtAll": False}})


KIND = base.Kind(
    label=_("DingTalk"),
    guide=_("In the group’s settings, open Bots, add a custom robot, and copy its webhook address."),
    inputs=(
        base.WEBHOOK_ADDRESS,
        base.Input("secret", _("Signing secret"), _("Only if the bot checks signatures."), required=False),
    ),
    compose=compose,
    limit=19_500,  # the whole body may have 20,000 bytes
    fault=lambda body: base.coded_fault(body, "errcode", "errmsg", (BUSY, *THROTTLED)),
)
