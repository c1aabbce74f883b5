"""The tasks that wait on each request for access, and what became of them once it was allowed."""

from enum import StrEnum

from sqlalchemy import ForeignKey, literal, select, update
from sqlalchemy.orm import Mapped, mapped_column

from webapp.core.chats.tasks import Source, Task
from webapp.infra.db import store
from webapp.infra.db.columns import Base


class State(StrEnum):
    WAITING = "waiting"
    DUE = "due"  # the request was allowed; the task is resumed once it has ended, and waits on no other request
    RESUMED = "resumed"
    STOPPED = "stopped"
    OUTDATED = "outdated"  # its chat has a newer message
    REFUSED = "refused"  # its sender could not send anything there


class Wait(Base):
    __tablename__ = "access_waits"

    request_id: Mapped[str] = mapped_column(ForeignKey("access_requests.id", ondelete="CASCADE"), primary_key=True)
    task_id: Mapped[str] = mapped_column(ForeignKey("tasks.id", ondelete="CASCADE"), primary_key=True, index=True)
    state: Mapped[str] = mapped_column(index=True)


def add(request_id: str, task_id: str) -> None:
    """Only a task from a page waits. A program or a schedule does not expect a task that it never sent."""
    row = select(literal(request_id), Task.id, literal(State.WAITING.value)).filter_by(id=task_id, source=Source.PAGE)
    store.execute(store.upsert(Wait).from_select(["request_id", "task_id", "state"], row).on_conflict_do_nothing())


def make_due(request_id: str) -> None:
    store.execute(update(Wait).filter_by(request_id=request_id, state=State.WAITING).values(state=State.DUE))


def settle(task_id: str, outcome: State) -> bool:
    """Of several callers at once, one gets True."""
    return bool(store.execute(update(Wait).filter_by(task_id=task_id, state=State.DUE).values(state=outcome)))
