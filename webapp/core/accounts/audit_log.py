"""Reading the audit rows, of one project or of the whole installation."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Row, func, select

from webapp.core.accounts.access import Actor, Right
from webapp.core.accounts.audit import AuditEntry
from webapp.core.accounts.projects import Project
from webapp.core.accounts.users import User
from webapp.infra.db import paging, store


def page(actor: Actor, noun: str | None, before: int | None) -> tuple[Sequence[Row[Any]], int | None]:
    """Return (entry, user's e-mail, project name) rows, newest first, and the `before` cursor of the next page."""
    actor.require(Right.MANAGE if actor.project_id else Right.READ_SYSTEM)
    statement = (
        select(AuditEntry, User.email, Project.name)
        .outerjoin(User, (User.id == AuditEntry.user_id) & User.deleted_at.is_(None))
        .outerjoin(Project, Project.id == AuditEntry.project_id)
    )
    if actor.project_id:
        statement = statement.where(AuditEntry.project_id == actor.project_id)
    if noun:
        statement = statement.where(AuditEntry.noun == noun)
    if before:
        statement = statement.where(AuditEntry.id < before)
    rows = store.rows(statement.order_by(AuditEntry.id.desc()).limit(paging.SIZE + 1))
    return rows[: paging.SIZE], rows[-2][0].id if len(rows) > paging.SIZE else None


def newest_id(project_id: str) -> int:
    """Of the project's entries and the installation's own."""
    scopes = (AuditEntry.project_id == project_id, AuditEntry.project_id.is_(None))
    newest = (select(func.max(AuditEntry.id)).where(scope).scalar_subquery() for scope in scopes)
    return max(found or 0 for found in store.rows(select(*newest))[0])
