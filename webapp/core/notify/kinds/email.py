"""E-mail, through an SMTP server."""

import contextlib
import re
import textwrap
from dataclasses import replace
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import formatdate
from urllib.parse import unquote, urlsplit

from webapp.core.notify import base
from webapp.infra import hosts
from webapp.infra.errors import Invalid
from webapp.infra.text import texts
from webapp.infra.text.i18n import _

MAX_RECIPIENTS = 20
_PORTS = {"smtp": 587, "smtps": 465}
_ADDRESS = re.compile(r"[\w+'-]+(\.[\w+'-]+)*@[\w-]+(\.[\w-]+)*", re.ASCII)


def normalize(target: base.Target) -> base.Target:
    target = _with_server(target)
    recipients = texts.split_list(target.to)
    if not 0 < len(recipients) <= MAX_RECIPIENTS or not all(map(_ADDRESS.fullmatch, recipients)):
        message = _("Enter up to %(limit)s e-mail addresses, with commas between them.", limit=MAX_RECIPIENTS)
        raise Invalid(message, field="to")
    if not _ADDRESS.fullmatch(sender := target.sender or target.user):
        raise Invalid(_("Enter the e-mail address that notices come from."), field="sender")
    if not (target.user + target.secret).isascii():
        raise Invalid(_("The user name and password can hold only Latin letters, digits and signs."), field="secret")
    return replace(target, to=", ".join(recipients), sender=sender)


def _with_server(target: base.Target) -> base.Target:
    with contextlib.suppress(ValueError):
        server = urlsplit(target.url if "://" in target.url else "//" + target.url)
        scheme = server.scheme or ("smtps" if server.port == _PORTS["smtps"] else "smtp")
        if scheme in _PORTS:
            return replace(
                target,
                url=f"{scheme}://{hosts.join(hosts.normalize(server.hostname or ''), server.port or _PORTS[scheme])}",
                user=unquote(server.username or "") or target.user,
                secret=unquote(server.password or "") or target.secret,
            )
    raise Invalid(_("Enter a mail server, such as smtp.example.com:587."), field="url")


def compose(target: base.Target, notice: base.Notice) -> base.Mail:
    message = EmailMessage(SMTP.clone(cte_type="7bit"))
    first_line = notice.text.strip().splitlines()[0].strip("#* ").replace("=?", "= ?")  # =? opens an encoded word
    message["Subject"] = textwrap.wrap(first_line[:200] or "Crewhall", 78)[0]
    message["From"], message["To"], message["Date"] = target.sender, target.to, formatdate(usegmt=True)
    message["Message-ID"] = f"<{notice.id}@{target.sender.partition('@')[2]}>"
    message["Auto-Submitted"] = "auto-generated"
    message.set_content(notice.text)
    return base.Mail(message)


KIND = base.Kind(
    label=_("E-mail"),
    guide=_("Your mail provider’s help pages name its SMTP server. Many providers ask for an app password."),
    inputs=(
        base.Input("to", _("Send to"), _("One address, or several with commas between them.")),
        base.Input("url", _("Mail server"), _("Such as smtp.example.com:587.")),
        base.Input("user", _("User name"), required=False),
        base.Input("secret", _("Password"), required=False),
        base.Input("sender", _("Send from"), _("Leave it empty to use the user name."), required=False),
    ),
    compose=compose,
    limit=256_000,
    normalize=normalize,
)
