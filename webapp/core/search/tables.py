"""Each message's search terms, as plain rows. Each database builds its full-text index from them, also on restore."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import DDL, ForeignKey, Index, Select, cast, column, event, literal, literal_column, select, table
from sqlalchemy.dialects.postgresql import TSQUERY
from sqlalchemy.orm import Mapped, mapped_column

from webapp.infra.db import database
from webapp.infra.db.columns import Base, Serial
from webapp.infra.text.tokenize import Term

RECENT_ENTRIES = 4000  # this many of the newest entries are searched before the older ones


class Entry(Base):
    """An entry is immutable, and is deleted with its task.

    A migration that rebuilds this table in SQLite must recreate its triggers.
    """

    __tablename__ = "search_entries"
    __table_args__ = (Index(None, "task_id", "event_id", unique=True),)

    id: Mapped[Serial]
    task_id: Mapped[str] = mapped_column(ForeignKey("tasks.id", ondelete="CASCADE"))
    event_id: Mapped[int]
    terms: Mapped[str]  # separated by spaces


_FULL_TEXT = {
    "sqlite": (
        "CREATE VIRTUAL TABLE search_fts USING fts5(terms, content='search_entries', content_rowid='id', "
        # Without a prefix index of its length, a prefix query has to read all of its matches.
        "tokenize='ascii', detail='none', columnsize=0, prefix='3 4 5 6 7 8 9 10')",
        "CREATE TRIGGER search_added AFTER INSERT ON search_entries BEGIN "
        "INSERT INTO search_fts(rowid, terms) VALUES (new.id, new.terms); END",
        "CREATE TRIGGER search_removed AFTER DELETE ON search_entries BEGIN "
        "INSERT INTO search_fts(search_fts, rowid, terms) VALUES ('delete', old.id, old.terms); END",
    ),
    "postgresql": (
        # Unlike to_tsvector, this takes the terms as they are, whatever the server's locale.
        "ALTER TABLE search_entries ADD COLUMN search_vector tsvector "
        "GENERATED ALWAYS AS (array_to_tsvector(string_to_array(terms, ' '))) STORED",
        "CREATE INDEX search_fts ON search_entries USING gin (search_vector)",
    ),
}
for dialect, statements in _FULL_TEXT.items():
    for statement in statements:
        event.listen(Entry.__table__, "after_create", DDL(statement).execute_if(dialect=dialect))


def project_term(project_id: str) -> str:
    """Return a term that lets the index filter by project. No term from a message can start with "§"."""
    return "§" + project_id.replace("-", "")


def matching(entries: Select[*tuple[Any, ...]], terms: Iterable[Term], ids: range) -> Select[*tuple[Any, ...]]:
    """Filter a statement to the entries in `ids` that have all the terms, newest first.

    Terms contain no punctuation, so they are safe to quote.
    """
    position: Any
    condition: Any
    if database.is_sqlite():
        index = table("search_fts", column("rowid"), column("terms"))
        query = " ".join(f'"{term.text}"{"*" * term.is_prefix}' for term in terms)
        position = index.c.rowid
        condition = literal_column("search_fts").match(query)
        entries = entries.join(index, position == Entry.id).where(condition, position.between(ids[0], ids[-1]))
    else:
        query = " & ".join(f"'{term.text}'{':*' * term.is_prefix}" for term in terms)
        # Sorting by `id + 0` stops PostgreSQL from scanning the whole table in id order for a rare prefix.
        rank = (Entry.id + 0).label("rank")
        # The values are inlined, because PostgreSQL would otherwise reuse one generic plan for all words and ranges.
        words, first, last = (literal(value, literal_execute=True) for value in (query, ids[0], ids[-1]))
        condition = column("search_vector").bool_op("@@")(cast(words, TSQUERY))
        # `IS TRUE` bypasses the GIN index. Scanning so few rows is faster than collecting every match of a common
        # prefix, but the planner cannot tell.
        if len(ids) <= RECENT_ENTRIES:
            condition = condition.is_(True)
        found = select(rank).where(condition, Entry.id.between(first, last)).order_by(rank.desc()).subquery()
        position = found.c.rank
        entries = entries.join(found, position == Entry.id)
    return entries.order_by(position.desc())
