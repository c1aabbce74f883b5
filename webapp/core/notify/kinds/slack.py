"""An incoming webhook of a Slack channel."""

import html

from webapp.core.notify import base
from webapp.infra.text.i18n import _

PLAIN = {"mrkdwn": False, "unfurl_links": False, "unfurl_media": False}

KIND = base.Kind(
    label="Slack",
    guide=_("In your Slack app’s settings, turn on Incoming Webhooks, add one for the channel, and copy its address."),
    inputs=(base.WEBHOOK_ADDRESS,),
    compose=lambda target, notice: base.Post(target.url, {"text": notice.text} | PLAIN),
    limit=30_000,
    size=base.utf16_units,
    escape=lambda text: html.escape(text, quote=False),
    fault=lambda body: (
        None if body.strip() == "ok" or base.parse_json_object(body).get("ok") is True else base.Fault(body)
    ),
)
