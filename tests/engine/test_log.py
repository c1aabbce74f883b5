import contextlib
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from webapp.core.accounts.access import Actor
from webapp.core.chats import channels, deltas, events, live, tasks
from webapp.core.chats.deltas import Delta
from webapp.core.chats.event_types import Kind
from webapp.infra import clock
from webapp.infra.db import store
from webapp.infra.db.columns import new_id
from webapp.infra.redis import bus


@pytest.fixture
def note(channel):
    channels.ensure(channel)
    return lambda text="", kind=Kind.PROGRESS, task_id="task", **data: events.append(
        channel.id, [events.draft(task_id, kind, text, data)]
    )[0]


def test_ids_rise_although_the_clock_steps_back(note, monkeypatch):
    first = note()
    monkeypatch.setattr(clock, "now", lambda: 5)
    assert first.id < note().id < note().id


def test_text_that_a_database_refuses_is_replaced(note, channel):
    note("a\x00b\ud800c")
    assert events.since(channel.id, 0)[0].text == "a\ufffdb\ufffdc"


def test_a_follower_gets_every_event_of_many_writers_once_and_in_order(note, channel):
    seen = []
    with contextlib.closing(live.follow(channel.id, 0, tick=0.2)) as batches, ThreadPoolExecutor(4) as writers:
        written = writers.map(note, map(str, range(80)))
        while len(seen) < 80:
            seen += next(batches)
    assert seen == sorted(written) == events.since(channel.id, 0)


def test_a_follower_reads_the_log_for_what_redis_lost(note, channel, monkeypatch):
    with contextlib.closing(live.follow(channel.id, 0, tick=30)) as batches:
        next(batches)
        with monkeypatch.context() as patch:
            patch.setattr("webapp.infra.redis.bus.publish", lambda *_: None)
            lost = note("lost")
        heard, seen = note("heard"), []
        while len(seen) < 2:
            seen += next(batches)
    assert seen == [lost, heard]


def test_a_rolled_back_event_is_neither_stored_nor_announced(note, channel):
    with contextlib.closing(live.follow(channel.id, 0, tick=0.1)) as batches:
        with contextlib.suppress(ZeroDivisionError), store.transaction():
            note("undone")
            raise ZeroDivisionError
        assert next(batches) + next(batches) == []


def test_paging_logs_and_tasks_returns_every_row_once_when_time_stands_still(send, channel, monkeypatch):
    chance, frozen = random.Random(7), clock.now()
    monkeypatch.setattr(clock, "now", lambda: frozen)
    sent = [send(to=chance.choice([channel, channels.group(channel.project_id, new_id())])).id for _ in range(25)]
    for _ in range(5):
        logs, listed, more = [], [], True
        while more:
            found, more = events.page(channel.id, before=logs[0].id if logs else None, limit=chance.randint(1, 7))
            logs = found + logs
        more = True
        while more:
            before = listed[-1].created_at if listed else None
            found, more = tasks.list_page(Actor.system(channel.project_id), before=before, limit=chance.randint(1, 7))
            listed += found
        assert logs == events.since(channel.id, 0)
        assert sorted(task.id for task in listed) == sorted(sent)


@pytest.mark.sqlite_only
def test_words_add_up_whatever_is_dropped_or_repeated(note, channel):
    chance, text = random.Random(11), "Grüße 你好 " * 12
    for _ in range(30):
        reader, shown, offset = deltas.Reader(channel.id, 0), "", 0
        received = reader.before(call := note(kind=Kind.LLM_REQUEST, attempt=1))
        while offset < len(text) - 20:
            end = offset + chance.randint(1, 15)
            deltas.send(channel.id, call.id, text[:end], offset)
            bus.flush()
            for _copy in range(chance.randint(0, 2)):
                received += reader.on_published(call.id, offset, text[offset:end])
            offset = end
        for delta in received + reader.before(note(text, Kind.LLM_RESPONSE)):
            assert isinstance(delta, Delta) and not delta.reset
            shown += delta.text
        assert shown == text
