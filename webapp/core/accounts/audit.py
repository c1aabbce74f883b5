"""Who changed or approved what. These rows outlive the things that they describe."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import Index, text, update
from sqlalchemy.orm import Mapped, mapped_column

from webapp.core.accounts.access import Actor
from webapp.infra.db import store
from webapp.infra.db.columns import Base, Json, Now, Serial
from webapp.infra.text import i18n, texts
from webapp.infra.text.i18n import _

_OF_TASK = text("task_id IS NOT NULL")


class AuditEntry(Base):
    __tablename__ = "audit"
    __table_args__ = (
        Index(None, "project_id", "id"),
        Index(None, "project_id", "noun", "id"),
        Index(None, "noun", "id"),
        Index(None, "task_id", sqlite_where=_OF_TASK, postgresql_where=_OF_TASK),
    )

    id: Mapped[Serial]
    project_id: Mapped[str | None]
    actor: Mapped[str]
    user_id: Mapped[int | None]  # identifies the user, since names can change and are not unique
    key_id: Mapped[str | None]
    action: Mapped[str]
    noun: Mapped[str]  # the action's first word, which the log is filtered by
    subject: Mapped[str]
    changes: Mapped[list[Any] | None] = mapped_column(Json)  # a packed message for each thing that changed
    task_id: Mapped[str | None]  # where the subject quotes a chat, and must be erased with it
    created_at: Mapped[Now]


def record(actor: Actor, action: str, subject: str, changes: Iterable[str] = (), *, task_id: str | None = None) -> None:
    """`action` is `noun.verb`, such as `agent.saved`. `subject` names the thing. No argument may hold a secret."""
    who = {"actor": actor.name, "user_id": actor.user_id, "key_id": actor.key_id}
    what = {"action": action, "noun": action.partition(".")[0], "subject": subject, "task_id": task_id}
    store.save(
        AuditEntry(project_id=actor.project_id or None, changes=[*map(i18n.pack, changes)] or None, **who, **what)
    )


def differences(*fields: tuple[str, object, object]) -> list[str]:
    """The `changes` of an entry, from each field's label, old value and new value."""
    return [
        _("%(field)s: %(old)s → %(new)s", field=label, old=_describe(old), new=_describe(new))
        for label, old, new in fields
        if old != new and (old or new)
    ]


def forget_subjects(task_ids: list[str]) -> None:
    store.execute(update(AuditEntry).where(AuditEntry.task_id.in_(task_ids)).values(subject=""))


def _describe(value: object) -> str:
    if isinstance(value, bool):
        return _("on") if value else _("off")
    if isinstance(value, list):
        value = ", ".join(value)
    return _("none") if value in (None, "") else texts.truncate(value if isinstance(value, str) else str(value), 200)
