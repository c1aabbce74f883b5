"""Delivers a text to a target of any kind."""

import re
import time
from collections.abc import Sequence

from jobs.net import client, retry_after
from jobs.net.guard import Rules
from jobs.notify import mail
from webapp.core.notify import channels, kinds, targets
from webapp.core.notify.base import Fault, Kind, Mail, Notice, Post, Target
from webapp.infra.crypto import MASK
from webapp.infra.db.columns import new_id
from webapp.infra.errors import Invalid, Problem, Upstream
from webapp.infra.text import masking, texts
from webapp.infra.text.i18n import Message, _

BACKOFF_SECONDS = (1.0, 3.0)  # before the second and third attempts
MAX_RETRY_AFTER = 15
TIMEOUT_SECONDS = 20
_TRANSIENT_STATUSES = (408, 425, 429)


class TransientError(Upstream):
    """A failure that another attempt may get past, after `wait` seconds if the service asked for that."""

    wait: float = 0


def send(
    rules: Rules, target: Target, text: str, *, notice_id: str = "", pauses: Sequence[float] = BACKOFF_SECONDS
) -> bool:
    """Says whether the whole text fitted. Raises `Upstream` for what may pass, and another `Problem` for what won't."""
    kind, notice_id = kinds.get(target.type), notice_id or new_id()
    if not (parts := targets.split_text(kind, text)):
        raise Invalid(_("The notice is empty."))
    for number, part in enumerate(parts):
        try:
            _retry(rules, kind, target, Notice(f"{notice_id}-{number}", part), pauses)
        except Problem as problem:
            if number:
                problem.message = _(
                    "Only %(sent)s of %(count)s parts arrived. %(why)s",
                    sent=number,
                    count=len(parts),
                    why=problem.message,
                )
            raise
    return not parts[-1].endswith(targets.TRUNCATION_MARK)


def deliver(
    rules: Rules,
    channel: channels.NotifyChannel,
    text: str,
    *,
    notice_id: str = "",
    pauses: Sequence[float] = BACKOFF_SECONDS,
) -> bool:
    """As `send`, and keeps the outcome as the channel's last delivery."""
    try:
        whole = send(rules, channel.target, text, notice_id=notice_id, pauses=pauses)
    except Problem as problem:
        channels.record_delivery(channel.id, problem)
        raise
    channels.record_delivery(channel.id, None)
    return whole


def _retry(rules: Rules, kind: Kind, target: Target, notice: Notice, pauses: Sequence[float]) -> None:
    for pause in pauses:
        try:
            return _attempt(rules, kind, target, notice)
        except Upstream as problem:
            if (wait := max(pause, getattr(problem, "wait", 0))) > MAX_RETRY_AFTER:
                raise
        time.sleep(wait)
    return _attempt(rules, kind, target, notice)


def _attempt(rules: Rules, kind: Kind, target: Target, notice: Notice) -> None:
    request = kind.compose(target, notice)
    fault = (
        mail.send(rules, target, request, TIMEOUT_SECONDS) if isinstance(request, Mail) else _post(rules, kind, request)
    )
    if not fault:
        return
    said = fault.text if isinstance(fault.text, Message) else _redact(fault.text, target)
    message = _("%(site)s did not take the notice: %(answer)s", site=target.site.partition("//")[2], answer=said)
    if not fault.transient:
        raise Invalid(message)
    problem = TransientError(message)
    problem.wait = fault.wait
    raise problem


def _post(rules: Rules, kind: Kind, post: Post) -> Fault | None:
    answer = client.request(
        rules,
        "POST",
        post.url,
        json=post.json,
        headers=post.headers,
        seconds=TIMEOUT_SECONDS,
        redirects=0,
        limit=client.MB,
    )
    fault = kind.fault(answer.text)
    if 200 <= answer.status < 300:
        return fault
    fault = fault or Fault(answer.text)
    return Fault(
        fault.text if isinstance(fault.text, Message) else f"HTTP {answer.status} {fault.text}",
        transient=fault.transient or answer.status >= 500 or answer.status in _TRANSIENT_STATUSES,
        wait=fault.wait or retry_after.parse_seconds(answer.headers) or 0,
    )


def _redact(text: str, target: Target) -> str:
    """A service may quote the request in its answer."""
    path = target.url.removeprefix(target.site)
    sent = (target.secret, path.strip("/"), *re.findall(r"[\w:-]{12,}", path))
    return texts.one_line(masking.mask_echo(text, sent, MASK))[:400]
