"""Inbox items on their way to notify channels. A row commits with its item, and stays until the notice has gone."""

from sqlalchemy import ForeignKey, bindparam, delete, select, update
from sqlalchemy.orm import Mapped, mapped_column

from webapp.core.accounts import installation
from webapp.core.accounts.access import Role
from webapp.core.accounts.members import Member
from webapp.core.accounts.users import User
from webapp.core.inbox.inbox import InboxItem
from webapp.core.notify.channels import NotifyChannel
from webapp.infra import clock
from webapp.infra.db import store
from webapp.infra.db.columns import Base, Now, Uuid
from webapp.infra.db.query import Query
from webapp.infra.redis import job_queue
from webapp.infra.text import catalogues

PAUSES = (10, 60, 300, 900, 3600, 4 * 3600, 12 * 3600)  # seconds before each further attempt
LEASE = 60 * clock.SECOND  # longer than an attempt may take
MAX_TITLE = 400
QUIET = 3600 * clock.SECOND


class OutgoingNotice(Base):
    __tablename__ = "notify_outbox"

    id: Mapped[Uuid]
    channel_id: Mapped[str] = mapped_column(ForeignKey("notify_channels.id", ondelete="CASCADE"), index=True)
    text: Mapped[str]
    attempts: Mapped[int] = mapped_column(default=0)
    due_at: Mapped[Now] = mapped_column(index=True)


_DUE = Query(
    lambda: (
        select(OutgoingNotice.id)
        .where(OutgoingNotice.due_at <= bindparam("now"))
        .order_by(OutgoingNotice.due_at)
        .limit(100)
    )
)


def forward_inbox_item(item: InboxItem) -> None:
    if item.user_id:  # for one person alone
        return
    listening = store.scalars(select(NotifyChannel.id).filter_by(project_id=item.project_id, gets_inbox=True))
    if not listening or (item.kind == "failure" and _is_a_repeat(item)):
        return
    title = catalogues.translate_to(item.title, _language_of(item.project_id))
    text = f"{title[:MAX_TITLE]}\n{installation.public_url()}{item.link}"
    for channel_id in listening:
        store.save(notice := OutgoingNotice(channel_id=channel_id, text=text))
        job_queue.enqueue("notify.forward", notice_id=notice.id)


def _language_of(project_id: str) -> str | None:
    """A channel has many readers, so the first owner who has chosen a language decides."""
    owners = select(User.language).join(Member).where(Member.project_id == project_id, Member.role == Role.OWNER)
    return store.first(owners.where(User.language.is_not(None)).order_by(Member.created_at))


def _is_a_repeat(item: InboxItem) -> bool:
    """One cause, such as an empty account, can fail thousands of tasks."""
    alike = select(InboxItem.created_at).filter_by(project_id=item.project_id, wording=item.wording)
    last = store.first(alike.where(InboxItem.id < item.id).order_by(InboxItem.id.desc()))
    return last is not None and clock.now() - last < QUIET


def due() -> list[str]:
    return [row.id for row in _DUE.all(now=clock.now())]


def claim(notice_id: str) -> OutgoingNotice | None:
    """Only one worker gets a notice. If that worker dies, the notice is due again when its lease ends."""
    now = clock.now()
    waiting = update(OutgoingNotice).where(OutgoingNotice.id == notice_id, OutgoingNotice.due_at <= now)
    taken = store.execute(waiting.values(due_at=now + LEASE, attempts=OutgoingNotice.attempts + 1))
    return store.get(OutgoingNotice, notice_id) if taken else None


def postpone(notice: OutgoingNotice, at_least: float) -> None:
    if notice.attempts > len(PAUSES):
        finish(notice)
        return
    pause = min(max(PAUSES[notice.attempts - 1], at_least), PAUSES[-1])
    store.execute(update(OutgoingNotice).filter_by(id=notice.id).values(due_at=clock.now() + int(pause * clock.SECOND)))


def finish(notice: OutgoingNotice) -> None:
    store.execute(delete(OutgoingNotice).filter_by(id=notice.id))
