"""Notices that no agent sends: Inbox items, and tests."""

from jobs.net.guard import Rules
from jobs.notify import sending
from jobs.registry import job
from webapp.core.notify.channels import NotifyChannel
from webapp.core.notify.outbox import OutboxMessage
from webapp.infra.db import store


@job("notify.test")
def send_once(channel_id: str, text: str, notice_id: str = "") -> None:
    if channel := store.find(NotifyChannel, channel_id):
        sending.deliver(Rules.for_notices(channel.project_id), channel, text, notice_id=notice_id, pauses=())


def forward(message: OutboxMessage) -> None:
    assert message.channel_id and message.delivery_id
    send_once(message.channel_id, message.text, message.delivery_id)
