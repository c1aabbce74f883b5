"""“Gone for good” is a promise."""

import threading

import pytest
from sqlalchemy import select, text

from webapp.core.accounts import keys
from webapp.core.chats import channels, erasure, memory, plans, tasks
from webapp.core.chats.tasks import Source
from webapp.core.files import write
from webapp.core.inbox import inbox
from webapp.core.search import indexing
from webapp.core.workspaces import deletion, intake, workspaces
from webapp.infra import locks
from webapp.infra.db import store
from webapp.infra.db.columns import Base
from webapp.infra.errors import NotFound

WORD = "zebrafinch"


def tables_with_the_word():
    return {table.name for table in Base.metadata.sorted_tables if WORD in str(store.rows(select(table)))}


@pytest.fixture
def said(work):
    made = [work.answered(f"Ask {WORD}", f"Answer {WORD}"), work.failed(f"Fail {WORD}", f"Because of {WORD}")]
    plan = work.planned(f"Plan {WORD}")
    plans.decide(work.actor, plan.id, plans.PlanStatus.REJECTED, f"No {WORD}")
    memory.save(work.workspace.scope, WORD)
    indexing.index_all()
    assert tables_with_the_word() >= {"events", "tasks", "search_entries", "plans", "audit", "inbox", "memories"}
    return [task.id for task in made] + [plan.task_id]


def test_no_table_keeps_a_word(work, said, monkeypatch):
    monkeypatch.setattr(erasure, "BATCH", 2)
    kept = work.answered("Elsewhere", place=channels.group(work.project_id, workspaces.create(work.actor).id))
    deletion.delete(work.actor, work.workspace.id)
    assert not tables_with_the_word() and tasks.get(work.actor, kept.id).content == "Elsewhere"


def test_no_page_shows_a_word_even_before_the_erasure_is_through(work, said, read, monkeypatch):
    monkeypatch.setattr(deletion, "ERASE_SECONDS", 0)
    deletion.delete(work.actor, work.workspace.id)
    for path in ("", "tasks", "inbox", "plans?state=past", "search?q=ask", *(f"tasks/{each}" for each in said)):
        assert WORD not in str(read(path)), path
    assert "Deleted message" in read("tasks").text


def test_only_the_key_that_sent_a_task_still_reads_it(work, read):
    sender = keys.authenticate(keys.create(work.actor, "Shop", ["tasks:read", "tasks:write"])[1])
    task = intake.accept(sender, work.channel, WORD, source=Source.API, metadata={"order": WORD})
    deletion.delete(work.actor, work.workspace.id)
    assert tasks.get(sender, task.id).content == WORD
    assert WORD not in str(tasks.get(work.actor, task.id)) + str(read("tasks")) + str(read(f"tasks/{task.id}"))


def test_only_the_api_revives_a_workspace(work):
    deletion.delete(work.actor, work.workspace.id)
    with pytest.raises(NotFound, match="deleted"):
        work.asked("From an old tab")
    intake.accept(work.actor, work.channel, "From a program", source=Source.API)
    assert workspaces.get(work.actor, work.workspace.id).status == "active"


def test_a_deletion_waits_for_a_tool_that_is_writing(work):
    scope = work.workspace.scope
    deleting = threading.Thread(target=deletion.delete, args=(work.actor, work.workspace.id))
    with locks.hold(scope.lock_file(), shared=True):
        deleting.start()
        deleting.join(0.3)
        write(scope, "late.txt", b"late")
        memory.save(scope, WORD)
    deleting.join()
    assert not scope.folder.exists() and not tables_with_the_word()


def test_a_receiver_that_raises_undoes_neither_an_ending_nor_the_other_receivers(work, monkeypatch, caplog):
    def broken(task, _summary):
        inbox.add(task.project_id, "failure", "Half written", "/")
        store.rows(select(Base.metadata.tables["tasks"].c.id).where(text("no_such_column = 1")))

    monkeypatch.setattr(tasks.ended, "_receivers", (broken, inbox.add_failure))
    task = work.failed("Hello")
    assert tasks.reload(task.id).status == "failed" and "broken" in caplog.text
    assert [str(row[0].title) for row in store.rows(inbox.select_rows(work.actor))] == [
        "A task of Assistant failed: The model is away."
    ]


def test_an_expired_plan_leaves_a_notice(work, read):
    plan = work.planned("Order paper")
    plan.expires_at = 1
    store.save(plan)
    plans.expire()
    assert "Nobody answered Assistant in time, so it stopped: Order paper" in read("inbox").text
