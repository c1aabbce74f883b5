"""Messages on their way out of Crewhall. A row commits with its cause, and stays until a worker has sent it."""

from enum import StrEnum

from sqlalchemy import ForeignKey, Index, Select, bindparam, delete, exists, select, update
from sqlalchemy.orm import Mapped, aliased, mapped_column

from webapp.infra import clock
from webapp.infra.db import store
from webapp.infra.db.columns import Base, Now, Serial, new_id
from webapp.infra.db.query import Query
from webapp.infra.redis import job_queue

BACKOFF_SECONDS = (10, 60, 300, 900, 3600, 4 * 3600, 12 * 3600)  # before each further attempt
LEASE = 60 * clock.SECOND  # longer than an attempt may take
BATCH = 50  # messages of one poll, which keeps a build's many followers near Telegram's 30 a second


class Destination(StrEnum):
    NOTIFY_CHANNEL = "notify_channel"
    TELEGRAM = "telegram"  # the chat that a user has linked


class OutboxMessage(Base):
    """Messages for one user leave in order. Those for a notify channel do not wait for one that is failing."""

    __tablename__ = "outbox"
    __table_args__ = (Index(None, "user_id", "id"), {"sqlite_autoincrement": True})

    id: Mapped[Serial]
    destination: Mapped[str]
    channel_id: Mapped[str | None] = mapped_column(ForeignKey("notify_channels.id", ondelete="CASCADE"), index=True)
    user_id: Mapped[int | None] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"))
    delivery_id: Mapped[str | None]  # the same on each attempt, so that a receiver can drop a repeat
    text: Mapped[str]
    attempts: Mapped[int] = mapped_column(default=0)
    due_at: Mapped[Now] = mapped_column(index=True)


def _due() -> Select[int]:
    earlier = aliased(OutboxMessage)
    has_to_wait = exists().where(earlier.user_id == OutboxMessage.user_id, earlier.id < OutboxMessage.id)
    ready = select(OutboxMessage.id).where(OutboxMessage.due_at <= bindparam("now"), ~has_to_wait)
    return ready.order_by(OutboxMessage.due_at).limit(BATCH)


_DUE = Query(_due)


def add_notice(channel_id: str, text: str) -> None:
    message = OutboxMessage(destination=Destination.NOTIFY_CHANNEL, channel_id=channel_id, text=text)
    message.delivery_id = new_id()
    store.save(message)
    enqueue(message.id)


def add_for_users(destination: Destination, user_ids: Select[int], text: str) -> None:
    """One statement, however many users there are. Workers find these rows at their next poll."""
    store.insert_for_each(OutboxMessage, "user_id", user_ids, destination=destination.value, text=text)


def discard(destination: Destination, user_id: int | None = None) -> None:
    """Drops what has not been sent to this user, or without one, to anybody."""
    unsent = delete(OutboxMessage).filter_by(destination=destination)
    store.execute(unsent if user_id is None else unsent.filter_by(user_id=user_id))


def enqueue(message_id: int) -> None:
    job_queue.enqueue("outbox.send", message_id=message_id)


def list_due() -> list[int]:
    return [row.id for row in _DUE.all(now=clock.now())]


def claim(message_id: int) -> OutboxMessage | None:
    """Only one worker gets a message. If that worker dies, the message is due again when its lease ends."""
    now = clock.now()
    waiting = update(OutboxMessage).where(OutboxMessage.id == message_id, OutboxMessage.due_at <= now)
    taken = store.execute(waiting.values(due_at=now + LEASE, attempts=OutboxMessage.attempts + 1))
    return store.find(OutboxMessage, message_id) if taken else None


def retry_later(message: OutboxMessage, at_least_seconds: float) -> None:
    """After the last attempt, the message is dropped."""
    if message.attempts > len(BACKOFF_SECONDS):
        finish(message)
        return
    seconds = min(max(BACKOFF_SECONDS[message.attempts - 1], at_least_seconds), BACKOFF_SECONDS[-1])
    due_at = clock.now() + int(seconds * clock.SECOND)
    store.execute(update(OutboxMessage).filter_by(id=message.id).values(due_at=due_at))


def finish(message: OutboxMessage) -> None:
    store.execute(delete(OutboxMessage).filter_by(id=message.id))
    theirs = select(OutboxMessage.id).filter_by(user_id=message.user_id).order_by(OutboxMessage.id)
    if message.user_id and (following := store.first(theirs)):
        enqueue(following)
