"""Finds messages, and the turns around one."""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from sqlalchemy import func, select

from webapp.core.accounts.access import Actor, Right
from webapp.core.chats import events, history, tasks, transcript
from webapp.core.chats.channels import Channel
from webapp.core.chats.event_types import Kind
from webapp.core.chats.events import EventRow
from webapp.core.chats.tasks import Task, TaskRow
from webapp.core.search import indexing
from webapp.core.search.tables import RECENT_ENTRIES, Entry, matching, project_term
from webapp.infra.db import store
from webapp.infra.process import threads
from webapp.infra.text.tokenize import Fragment, SearchQuery, Term

PAGE = 20
CANDIDATES = 100  # read for one page, since some may turn out not to match
_MARKDOWN = re.compile(r"\*\*|```|\|(?: ?:?-+:? ?(?=\|))?|^#{1,6} ", re.MULTILINE)  # signs that would clutter a snippet


class Hit(NamedTuple):
    message: Any
    snippet: list[Fragment]


class Results(NamedTuple):
    hits: Sequence[Hit] = ()
    older: int | None = None  # the next page's `before`
    is_behind: bool = False  # some messages are not in the index yet


def messages(actor: Actor, typed: str, before: int = events.LATEST) -> Results:
    actor.require(Right.READ)
    project_id, wanted = actor.project_id, SearchQuery(typed)
    if not wanted.terms:
        return Results()
    is_behind = indexing.index_batch(project_id)
    terms = [Term(project_term(project_id)), *wanted.terms]
    found = (row for ids in _id_ranges(before) for row in _visible(actor, terms, ids))
    candidates = list(itertools.islice(found, CANDIDATES))
    return Results(*threads.run(_page, wanted, candidates), is_behind)


def _id_ranges(before: int) -> list[range]:
    """PostgreSQL collects every match before it picks the newest. The first stretch fills a common word's page."""
    end = (store.first(select(func.max(Entry.id)).where(Entry.id < before)) or 0) + 1
    return [range(end - RECENT_ENTRIES, end), range(end - RECENT_ENTRIES)]


def _visible(actor: Actor, terms: list[Term], ids: range) -> Iterator[Any]:
    """Entries are cut to a batch before anything is joined to them, since a common word has very many."""
    said = (EventRow.author, EventRow.author_title, indexing.TEXT)
    while ids:
        batch = matching(select(Entry.id, Entry.task_id, Entry.event_id), terms, ids).limit(CANDIDATES).subquery()
        is_visible = (
            (Channel.project_id == actor.project_id) & (batch.c.event_id > Channel.floor) & tasks.visible_to(actor)
        )
        rows = store.rows(
            select(batch, Task.workspace_id, Task.channel_id, Task.source, *said, is_visible.label("is_visible"))
            .join_from(batch, Task, Task.id == batch.c.task_id)
            .join(Channel, Channel.id == Task.channel_id)
            .join(EventRow, (EventRow.task_id == batch.c.task_id) & (EventRow.id == batch.c.event_id))
            .order_by(batch.c.id.desc())
        )
        yield from (row for row in rows if row.is_visible)
        if len(rows) < CANDIDATES:
            return
        ids = range(ids.start, rows[-1].id)


def _page(wanted: SearchQuery, candidates: Sequence[Any]) -> tuple[list[Hit], int | None]:
    hits: list[Hit] = []
    for message in candidates:
        if snippet := wanted.snippet(_MARKDOWN.sub(" ", message.text)):
            if len(hits) == PAGE:
                return hits, hits[-1].message.id
            hits.append(Hit(message, snippet))
    return hits, candidates[-1].id if len(candidates) == CANDIDATES else None


def later_questions(task: TaskRow) -> list[int]:
    """When the next questions of a task's chat were asked, up to a page of them."""
    questions = history.select_current([Kind.QUESTION]).with_only_columns(EventRow.id)
    later = questions.where(EventRow.id > task.first_event_id).order_by(EventRow.id).limit(transcript.PAGE)
    return store.scalars(later.params(channel_id=task.channel_id))
