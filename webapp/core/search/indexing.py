"""Adds messages to the index in batches, away from the runs that wrote them.

A task is due until it is marked, so no cursor can pass over one whose commit came late.
"""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import exists, func, select, update

from webapp.core.chats import events
from webapp.core.chats.events import MESSAGES, EventRow
from webapp.core.chats.tasks import Task
from webapp.core.search.tables import Entry, project_term
from webapp.infra import clock
from webapp.infra.db import store
from webapp.infra.process import threads
from webapp.infra.text import tokenize

BATCH = 100  # tasks
PORTION = 50_000  # characters of terms in one transaction, which holds up SQLite's other writers

TEXT = func.substr(EventRow.text, 1, tokenize.MAX_TEXT).label("text")

Entries = dict[str, list[dict[str, Any]]]  # by task


def index_all() -> None:
    for project_id in store.scalars(select(Task.project_id).where(Task.indexed_at.is_(None)).distinct()):
        while catch_up(project_id):
            time.sleep(0.05)  # lets runs take their turn


def catch_up(project_id: str) -> bool:
    """Index one batch, and say whether more is due. A task that is under way has only its question so far."""
    has_ended = Task.last_event_id.is_not(None)
    is_due = Task.indexed_at.is_(None) & (has_ended | ~exists().where(Entry.task_id == Task.id))
    oldest = select(Task.id, has_ended).where(Task.project_id == project_id, is_due).order_by(Task.created_at)
    if not (due := store.rows(oldest.limit(BATCH + 1))):
        return False
    # Read after the tasks, so that those which had ended have all of their messages here.
    wanted = (EventRow.task_id.in_([task_id for task_id, _ended in due[:BATCH]]), events.kind_in(MESSAGES))
    messages = store.rows(select(EventRow.task_id, EventRow.id, TEXT).where(*wanted))
    entries = threads.run(_entries, project_id, messages)
    for portion in _portions(due[:BATCH], entries):
        _write(portion, entries)
    return len(due) > BATCH


def _entries(project_id: str, messages: Sequence[Any]) -> Entries:
    entries, project = defaultdict(list), project_term(project_id)
    for task_id, event_id, said in messages:
        terms = " ".join((project, *tokenize.terms_of(said)))
        entries[task_id].append({"task_id": task_id, "event_id": event_id, "terms": terms})
    return entries


def _portions(due: Sequence[Any], entries: Entries) -> Iterator[dict[str, bool]]:
    portion: dict[str, bool] = {}
    size = 0
    for task_id, has_ended in due:
        if size > PORTION:
            yield portion
            portion, size = {}, 0
        portion[task_id] = has_ended
        size += sum(len(entry["terms"]) for entry in entries[task_id])
    yield portion


def _write(has_ended: dict[str, bool], entries: Entries) -> None:
    """Locking the tasks keeps them from being deleted meanwhile. Those that are busy stay due."""
    with store.transaction(durable=False) as opened:
        held = store.scalars(select(Task.id).where(Task.id.in_(has_ended)).with_for_update(skip_locked=True))
        if rows := sorted((row for task_id in held for row in entries[task_id]), key=lambda row: row["event_id"]):
            opened.connection.execute(store.upsert(Entry).on_conflict_do_nothing(), rows)
        complete = Task.id.in_([task_id for task_id in held if has_ended[task_id]])
        store.execute(update(Task).where(complete).values(indexed_at=clock.now()))
