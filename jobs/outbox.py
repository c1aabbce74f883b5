"""Sends what waits in the outbox, and tries again after a transient failure."""

from collections.abc import Callable

from jobs.messengers import telegram
from jobs.notify import forwarding
from jobs.notify.sending import TransientError
from jobs.registry import every, job
from webapp.core.notify import outbox
from webapp.core.notify.outbox import Destination, OutboxMessage
from webapp.infra.errors import Problem, Upstream

# A sender raises `Upstream` for a failure that may pass, and another `Problem` for one that will not.
_SENDERS: dict[str, Callable[[OutboxMessage], None]] = {
    Destination.NOTIFY_CHANNEL: forwarding.forward,
    Destination.TELEGRAM: telegram.send,
}


@job("outbox.send")
def send(message_id: int) -> None:
    if not (message := outbox.claim(message_id)):
        return
    try:
        _SENDERS[message.destination](message)
    except Upstream as problem:
        outbox.retry_later(message, problem.wait if isinstance(problem, TransientError) else 0)
    except Problem:  # its sender has recorded why
        outbox.finish(message)
    else:
        outbox.finish(message)


@every(2)
def enqueue_due() -> None:
    for message_id in outbox.list_due():
        outbox.enqueue(message_id)
