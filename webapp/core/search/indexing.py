"""Adds messages to the index in batches, separately from the runs that wrote them.

Each task is marked once it is indexed. A cursor could skip a task whose transaction committed late.
"""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import delete, exists, func, select, update

from webapp.core.chats import events
from webapp.core.chats.event_types import MESSAGES
from webapp.core.chats.events import EventRow
from webapp.core.chats.tasks import Task
from webapp.core.search.tables import Entry, project_term
from webapp.infra import clock
from webapp.infra.db import store
from webapp.infra.process import threads
from webapp.infra.text import tokenize

BATCH = 100  # tasks
MAX_TRANSACTION_CHARACTERS = 50_000  # characters of terms in one transaction, which holds up SQLite's other writers

TEXT = func.substr(EventRow.text, 1, tokenize.MAX_TEXT).label("text")

Entries = dict[str, list[dict[str, Any]]]  # by task


def index_all() -> None:
    for project_id in store.scalars(select(Task.project_id).where(Task.indexed_at.is_(None)).distinct()):
        while index_batch(project_id):
            time.sleep(0.05)  # lets running tasks write between batches


def index_batch(project_id: str) -> bool:
    """Index one batch, and return whether more remain. For an unfinished task, only the question is indexed."""
    has_ended = Task.last_event_id.is_not(None)
    is_due = Task.indexed_at.is_(None) & (has_ended | ~exists().where(Entry.task_id == Task.id))
    oldest = select(Task.id, has_ended).where(Task.project_id == project_id, is_due).order_by(Task.created_at)
    if not (due := store.rows(oldest.limit(BATCH + 1))):
        return False
    # Messages are read after the tasks, so every task that was seen as ended has all of its messages here.
    wanted = (EventRow.task_id.in_([task_id for task_id, _ended in due[:BATCH]]), events.kind_in(MESSAGES))
    messages = store.rows(select(EventRow.task_id, EventRow.id, TEXT).where(*wanted))
    entries = threads.run(_entries, project_id, messages)
    for chunk in _split_by_size(due[:BATCH], entries):
        _write(chunk, entries)
    return len(due) > BATCH


def forget(task_ids: list[str]) -> None:
    store.execute(delete(Entry).where(Entry.task_id.in_(task_ids)))


def _entries(project_id: str, messages: Sequence[Any]) -> Entries:
    entries, project = defaultdict(list), project_term(project_id)
    for task_id, event_id, content in messages:
        terms = " ".join((project, *tokenize.terms_of(content)))
        entries[task_id].append({"task_id": task_id, "event_id": event_id, "terms": terms})
    return entries


def _split_by_size(due: Sequence[Any], entries: Entries) -> Iterator[dict[str, bool]]:
    chunk: dict[str, bool] = {}
    size = 0
    for task_id, has_ended in due:
        if size > MAX_TRANSACTION_CHARACTERS:
            yield chunk
            chunk, size = {}, 0
        chunk[task_id] = has_ended
        size += sum(len(entry["terms"]) for entry in entries[task_id])
    yield chunk


def _write(has_ended: dict[str, bool], entries: Entries) -> None:
    """Store the entries. Locking the tasks prevents their deletion; those already locked are left for a later batch."""
    due = select(Task.id).where(Task.id.in_(has_ended), Task.indexed_at.is_(None))  # erasing a task marks it too
    with store.transaction(durable=False) as opened:
        locked = store.scalars(due.with_for_update(skip_locked=True))
        if rows := sorted((row for task_id in locked for row in entries[task_id]), key=lambda row: row["event_id"]):
            opened.connection.execute(store.upsert(Entry).on_conflict_do_nothing(), rows)
        complete = Task.id.in_([task_id for task_id in locked if has_ended[task_id]])
        store.execute(update(Task).where(complete).values(indexed_at=clock.now()))
