"""A group robot in WeCom."""

from webapp.core.notify import base
from webapp.infra.text.i18n import _

BUSY, THROTTLED = -1, 45009

KIND = base.Kind(
    label=_("WeCom"),
    guide=_("In the group’s settings, add a group robot, and copy its webhook address."),
    inputs=(base.WEBHOOK_ADDRESS,),
    compose=lambda target, notice: base.Post(target.url, {"msgtype": "text", "text": {"content": notice.text}}),
    limit=2048,
    size=lambda text: len(text.encode()),
    escape=base.neutralize_tags,
    fault=lambda body: base.coded_fault(body, "errcode", "errmsg", (BUSY, THROTTLED)),
)
