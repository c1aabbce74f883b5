"""Who changed or approved what. These rows outlive the things that they describe."""

from sqlalchemy import Index
from sqlalchemy.orm import Mapped

from webapp.core.accounts.access import Actor
from webapp.infra.db import store
from webapp.infra.db.columns import Base, Now, Serial


class AuditEntry(Base):
    __tablename__ = "audit"
    __table_args__ = (
        Index(None, "project_id", "id"),
        Index(None, "project_id", "noun", "id"),
        Index(None, "noun", "id"),
    )

    id: Mapped[Serial]
    project_id: Mapped[str | None]
    actor: Mapped[str]
    user_id: Mapped[int | None]  # identifies the user, since names can change and are not unique
    key_id: Mapped[str | None]
    action: Mapped[str]
    noun: Mapped[str]  # the action's first word, which the log is filtered by
    subject: Mapped[str]
    created_at: Mapped[Now]


def record(actor: Actor, action: str, subject: str) -> None:
    """`action` is `noun.verb`, such as `agent.saved`. `subject` names the thing, and never holds a secret."""
    who = {"actor": actor.name, "user_id": actor.user_id, "key_id": actor.key_id}
    what = {"action": action, "noun": action.partition(".")[0], "subject": subject}
    store.save(AuditEntry(project_id=actor.project_id or None, **who, **what))
