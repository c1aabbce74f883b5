"""Who changed or approved what. These rows outlive the things that they describe."""

from sqlalchemy import Index
from sqlalchemy.orm import Mapped

from webapp.core import store
from webapp.core.access import Actor
from webapp.core.columns import Base, Now, Serial


class AuditEntry(Base):
    __tablename__ = "audit"
    __table_args__ = (Index(None, "project_id", "id"),)

    id: Mapped[Serial]
    project_id: Mapped[str | None]
    actor: Mapped[str]
    action: Mapped[str]
    subject: Mapped[str]
    created_at: Mapped[Now]


def record(actor: Actor, action: str, subject: str) -> None:
    """`action` is `noun.verb`, such as `agent.saved`. `subject` names the thing, and never holds a secret."""
    store.save(AuditEntry(project_id=actor.project_id or None, actor=actor.name, action=action, subject=subject))
