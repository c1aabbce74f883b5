"""What agents save. Core entries are always in the prompt; of the archive, only the newest are."""

from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import Index, and_, bindparam, delete, func, or_, select
from sqlalchemy.orm import Mapped, mapped_column

from webapp.core.accounts.access import Actor
from webapp.core.chats import audience
from webapp.core.files.scopes import Scope
from webapp.infra import clock
from webapp.infra.db import store
from webapp.infra.db.columns import Base, InProject, Now, Serial
from webapp.infra.db.query import Query
from webapp.infra.errors import Invalid, NotFound
from webapp.infra.text import texts
from webapp.infra.text.i18n import _

MAX_ENTRY = 4000
MAX_CORE_ENTRIES = 200
MAX_CORE_CHARACTERS = 20_000  # every prompt holds them all, so too many would fail every task
ARCHIVE_IN_PROMPT = 4000  # characters


class Memory(Base):
    __tablename__ = "memories"
    __table_args__ = (Index(None, "project_id", "scope", "is_core", "id"), Index(None, "project_id", "scope", "id"))

    id: Mapped[Serial]
    project_id: Mapped[InProject]
    scope: Mapped[str]
    is_core: Mapped[bool] = mapped_column(default=False)
    author: Mapped[str | None]
    created_at: Mapped[Now]
    text: Mapped[str]
    folded: Mapped[str]  # the text in one case, since SQLite ignores the case of ASCII letters only


def _in_scope(scope: Scope, *, all_users: bool = False) -> tuple[Any, ...]:
    named = Memory.scope == scope.name
    if all_users and scope.name.startswith("agent-"):
        # An outside user's scope is the agent's own, a hyphen and a hash. Unlike LIKE, a range can use the index.
        named = Memory.scope.between(scope.name, f"{scope.name}z") & Memory.scope.startswith(scope.name)
    return Memory.project_id == scope.project_id, named


def draft(scope: Scope, text: str, **fields: Any) -> Memory:
    """An entry that is not stored yet, for an import to save in bulk."""
    return Memory(project_id=scope.project_id, scope=scope.name, text=text, folded=text.casefold(), **fields)


def save(scope: Scope, text: str, *, core: bool = False, author: str | None = None) -> Memory:
    new = draft(scope, _validate(text), is_core=core, author=author)
    _require_room(new)
    store.save(new)
    return new


def fits_core(lengths: Sequence[int]) -> bool:
    return len(lengths) <= MAX_CORE_ENTRIES and sum(lengths) <= MAX_CORE_CHARACTERS


def _require_room(entry: Memory) -> None:
    if entry.is_core:
        here = select(func.length(Memory.text)).filter_by(project_id=entry.project_id, scope=entry.scope, is_core=True)
        if not fits_core([*store.scalars(here.where(Memory.id != (entry.id or 0))), len(entry.text)]):
            raise Invalid(_("Core memory is full. Save this in the archive, or remove an entry first."), field="text")


def entries(
    *scopes: Scope, all_users: bool = False, before: int | None = None, limit: int | None = None
) -> list[Memory]:
    """Newest first. With `all_users`, an agent's scope includes what it keeps for each outside user."""
    statement = select(Memory).where(or_(*(and_(*_in_scope(scope, all_users=all_users)) for scope in scopes)))
    if before:
        statement = statement.where(Memory.id < before)
    return store.scalars(statement.order_by(Memory.id.desc()).limit(limit))


def correct(actor: Actor, scope: Scope, memory_id: int, text: str) -> Memory:
    found = _get_to_change(actor, scope, memory_id)
    old_length, found.text = len(found.text), _validate(text)
    found.folded = found.text.casefold()
    if len(found.text) > old_length:
        _require_room(found)
    store.save(found)
    return found


def remove(actor: Actor, scope: Scope, memory_id: int) -> None:
    store.remove(_get_to_change(actor, scope, memory_id))


def erase(scope: Scope) -> None:
    store.execute(delete(Memory).where(*_in_scope(scope, all_users=True)))


def recall(scope: Scope, keyword: str, limit: int = 50) -> list[Memory]:
    """The newest entries that hold every word of the keyword, oldest first."""
    holds = [Memory.folded.contains(word, autoescape=True) for word in keyword.casefold().split()[:20]]
    readable = select(Memory).where(Memory.project_id == scope.project_id, Memory.scope.in_(scope.readable))
    return store.scalars(readable.where(*holds).order_by(Memory.id.desc()).limit(limit))[::-1]


_NEWEST = Query(
    lambda: (
        select(Memory.created_at, Memory.text)
        .filter_by(project_id=bindparam("project_id"), scope=bindparam("scope"), is_core=bindparam("is_core"))
        .order_by(Memory.id.desc())
        .limit(MAX_CORE_ENTRIES)
    )
)


def for_prompt(scope: Scope) -> tuple[list[Any], list[Any]]:
    """The core entries, and the end of the archive. Both are oldest first."""

    def newest(is_core: bool) -> list[Any]:
        each = (_NEWEST.all(project_id=scope.project_id, scope=name, is_core=is_core) for name in scope.readable)
        return sorted(row for rows in each for row in rows)

    archive, room = [], ARCHIVE_IN_PROMPT
    for row in reversed(newest(False)):
        if (room := room - len(row.text)) < 0:
            break
        archive.append(row)
    return newest(True), archive[::-1]


def as_lines(shown: Iterable[Any]) -> str:
    return "\n".join(f"- [{clock.to_datetime(row.created_at):%Y-%m-%d}] {row.text}" for row in shown)


def _get_to_change(actor: Actor, scope: Scope, memory_id: int) -> Memory:
    actor.require(audience.right_to_change(scope))
    found = store.first(select(Memory).where(*_in_scope(scope, all_users=True), Memory.id == memory_id))
    if not found or not audience.may_see(actor, Scope(found.project_id, found.scope)):
        raise NotFound(_("This memory has been removed."))
    return found


def _validate(text: str) -> str:
    """One line, so that an entry cannot pass for a heading or for another entry."""
    line = texts.one_line(text)
    if not line:
        raise Invalid(_("A memory cannot be empty."), field="text")
    if len(line) > MAX_ENTRY:
        raise Invalid(_("A memory may hold %(count)s characters at most.", count=MAX_ENTRY), field="text")
    return line
