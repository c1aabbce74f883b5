"""Notices that no agent sends: Inbox items, and tests."""

from jobs.net.guard import Rules
from jobs.notify import sending
from jobs.registry import every, job
from webapp.core.notify import outbox
from webapp.core.notify.channels import NotifyChannel
from webapp.infra.db import store
from webapp.infra.errors import Problem, Upstream
from webapp.infra.redis import job_queue


@job("notify.test")
def send_once(channel_id: str, text: str, notice_id: str = "") -> None:
    if channel := store.get(NotifyChannel, channel_id):
        sending.deliver(Rules.for_notices(channel.project_id), channel, text, notice_id=notice_id, pauses=())


@job("notify.forward")
def forward(notice_id: str) -> None:
    if not (notice := outbox.claim(notice_id)):
        return
    try:
        send_once(notice.channel_id, notice.text, notice.id)
    except Upstream as problem:
        outbox.postpone(notice, getattr(problem, "wait", 0))
    except Problem:  # it is on record as the channel's last delivery
        outbox.finish(notice)
    else:
        outbox.finish(notice)


@every(5)
def forward_due() -> None:
    for notice_id in outbox.due():
        job_queue.enqueue("notify.forward", notice_id=notice_id)
