"""Which workers are alive. Each one writes its own row."""

from sqlalchemy import delete, select
from sqlalchemy.orm import Mapped, mapped_column

from webapp.infra import clock
from webapp.infra.db import store
from webapp.infra.db.columns import Base

HEARTBEAT_TIMEOUT = 15 * clock.SECOND


class Worker(Base):
    __tablename__ = "workers"

    id: Mapped[str] = mapped_column(primary_key=True)
    host: Mapped[str]
    pid: Mapped[int]
    started_at: Mapped[int]
    seen_at: Mapped[int]
    running: Mapped[int]


def heartbeat(worker_id: str, host: str, pid: int, running: int) -> None:
    now = clock.now()
    updates = {"seen_at": now, "running": running}
    insert = store.upsert(Worker).values(id=worker_id, host=host, pid=pid, started_at=now, **updates)
    with store.transaction(durable=False):
        store.execute(insert.on_conflict_do_update(index_elements=["id"], set_=updates))


def deregister(worker_id: str) -> None:
    store.execute(delete(Worker).where((Worker.id == worker_id) | (Worker.seen_at < clock.now() - clock.DAY)))


def list_alive() -> list[Worker]:
    return store.scalars(
        select(Worker).where(Worker.seen_at > clock.now() - HEARTBEAT_TIMEOUT).order_by(Worker.started_at)
    )


def any_alive(since: int = 0) -> bool:
    """Whether a live worker started at or after `since`."""
    return any(worker.started_at >= since for worker in list_alive())
