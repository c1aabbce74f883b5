"""Parsing and rendering MEMORY.md."""

import random

import pytest

from webapp.core.agents import folders
from webapp.core.authoring import memory_file
from webapp.core.authoring.memory_file import Entry
from webapp.core.chats import memory
from webapp.infra import clock

TEXT = """\
## 核心记忆
- [2026-06-20 09:12:00] Prefers tables.

## 归档记忆
- [2026-06-25 14:03:11] The database is PostgreSQL.

## 核心记忆 (user: u-1)
- [2026-06-26 10:00:00] Lives by the sea.
"""


def test_the_text_survives_storage_and_a_users_memory_stays_their_own(actor):
    agent = folders.save(actor, "keeper", {"AGENT.md": "Keep."})
    assert [memory_file.add(actor, agent, memory_file.parse(TEXT)) for _ in range(2)] == [(3, 0), (0, 0)]
    assert memory_file.render(memory_file.list_entries(agent)) == TEXT
    assert not memory.recall(memory_file.scope_of(agent), "sea")
    assert memory.recall(memory_file.scope_of(agent, "u-1"), "sea")


@pytest.mark.parametrize(
    ("old", "new"),
    [("\n", " \r\n"), ("## 核心记忆\n", "\ufeff# Memory\n## Core\n"), ("- [", "*\xa0["), (" 14:", "\xa014:")],
)
def test_another_spelling_means_the_same(old, new):
    assert memory_file.parse(TEXT.replace(old, new)) == memory_file.parse(TEXT)


def test_loose_text_is_kept():
    entries = memory_file.parse(
        "A note\n2026-06-20 09:12:00 Bare\n  and continued\n- [2026-13-45] odd\n- " + "x " * 3000
    )
    assert [entry.text for entry in entries[:3]] == ["A note", "Bare and continued", "[2026-13-45] odd"]
    assert sum(entry.text.count("x") for entry in entries[3:]) == 3000 and not any(entry.is_core for entry in entries)


def test_no_entry_can_pass_for_a_heading_or_a_time():
    rng, pieces = random.Random(1), ["## 核心记忆", "-", "[2020-01-01 00:00:00]", "(user: x)", "]", "word"]
    entries = [Entry("default", False, n * clock.SECOND, " ".join(rng.choices(pieces, k=3))) for n in range(1, 200)]
    assert memory_file.parse(memory_file.render(entries)) == entries
