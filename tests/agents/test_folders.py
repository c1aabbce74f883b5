"""Saving, versioning and archiving agents, and editing them through the form."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from webapp.core.accounts.access import ROLE_RIGHTS, Role
from webapp.core.agents import folders, roster, versions
from webapp.core.authoring import editing, form
from webapp.infra.errors import Conflict, Forbidden, Invalid, NotFound

MAIN = "\ufeff---\r\nname: cook   # that is me\r\nx-oven: hot\r\n---\r\nCook.\r\n"
BAD_CRON = "---\nschedules: [{id: odd, cron: whenever}]\n---\nCook."


def test_a_new_project_has_an_agent_that_follows_the_default_provider(project_id):
    (card,) = roster.list_summaries(project_id)
    starter = roster.get_teammate(project_id, card.id)
    assert starter.profile.provider is None and "save_memory" in starter.profile.tools


def test_files_come_back_byte_for_byte_and_unlisted_ones_stay(actor):
    folders.save(actor, "cook", {"AGENT.md": MAIN, "art/logo.png": b"\x89\x00\xff"})
    agent = folders.save(actor, "cook", {"./notes.md": "Salt"})
    assert folders.get_files(agent.id) == {
        "AGENT.md": MAIN.encode(),
        "art/logo.png": b"\x89\x00\xff",
        "notes.md": b"Salt",
    }
    assert (agent.version, folders.save(actor, "cook", {"notes.md": "Salt"}).version) == (2, 2)


def test_a_refused_save_changes_nothing(actor):
    agent = folders.save(actor, "cook", {"AGENT.md": MAIN, "a": ""})
    paths = ["../x", "/x", "a\\..\\..\\x", "C:x", "", "a/b", "x\0", "\ud800", "MEMORY.md", "n" * 300]
    for files in [{"AGENT.md": BAD_CRON}, {"AGENT.md": "---\n[\n---"}, *({path: "x"} for path in paths)]:
        with pytest.raises(Invalid):
            folders.save(actor, "cook", {"fine.md": "x"} | files)
    with pytest.raises(Forbidden):
        folders.save(replace(actor, rights=ROLE_RIGHTS[Role.VIEWER]), "cook", {"fine.md": "x"})
    assert folders.get_version(agent.id).number == 1


def test_the_second_of_two_editors_is_told_who_was_first(actor):
    folders.save(actor, "cook", {"AGENT.md": MAIN})
    folders.save(replace(actor, name="First editor"), "cook", {"a.md": "first"}, seen=1)
    with pytest.raises(Conflict, match="First editor"):
        folders.save(actor, "cook", {"a.md": "second"}, seen=1)


def test_saves_at_the_same_moment_lose_no_file(actor):
    agent = folders.save(actor, "cook", {"AGENT.md": MAIN})
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: folders.save(actor, "cook", {f"{n}.md": "x"}), range(8)))
    assert len(folders.get_files(agent.id)) == 9


def test_a_version_shows_its_changes_and_can_be_restored(actor):
    folders.save(actor, "cook", {"AGENT.md": MAIN})
    agent = folders.save(actor, "cook", {"AGENT.md": MAIN.replace("Cook.", "Bake."), "logo": b"\xff"})
    main, logo = versions.changes(agent, 1, 2)
    assert "-Cook.\n+Bake." in "\n".join(main.lines) and (logo.kind, logo.lines) == ("added", None)
    assert versions.restore(actor, "cook", 1).version == 3
    assert folders.get_files(agent.id) == {"AGENT.md": MAIN.encode()}


def test_archiving_frees_the_name_and_can_be_undone(actor):
    first = folders.save(actor, "cook", {"AGENT.md": MAIN})
    folders.archive(actor, "cook")
    with pytest.raises(NotFound):
        roster.get_teammate(actor.project_id, first.id)
    folders.save(actor, "cook", {"AGENT.md": MAIN})
    with pytest.raises(Conflict):
        folders.unarchive(actor, first.id)
    folders.archive(actor, "cook")
    folders.unarchive(actor, first.id)
    assert roster.get_teammate_by_name(actor.project_id, "cook").id == first.id


def test_search_takes_wildcards_as_text(actor):
    folders.save(actor, "cook", {"AGENT.md": "---\ntitle: 100% Chef\n---"})
    assert [roster.search(actor.project_id, text)[1] for text in ("%", "CHEF", "_", "")] == [1, 1, 0, 2]


def test_a_fault_that_was_imported_does_not_block_other_edits(actor):
    folders.create(actor, "cook", {"AGENT.md": BAD_CRON}, lenient=True)
    added = editing.set_schedule(actor, "cook", None, {"cron": "@daily", "message": "a: b\nschedules: []"})
    assert [each["id"] for each in roster.get_teammate_by_name(actor.project_id, "cook").profile.schedules] == [added]
    with pytest.raises(Invalid, match="never"):
        editing.set_schedule(actor, "cook", added, {"cron": "never"})


WRITTEN = b"""---
# Keep me.
identity: {agent_name: Chef, prompt: Be warm.}
provider: local
model: small
Tools: shell, read_file
schedules:
  - {cron: "0 9 * * *", timezone: Asia/Tokyo, x-note: lunch}
  - cron: "0 18 * * *"
---
Cook.
"""


def test_a_form_that_is_saved_unchanged_changes_no_byte():
    values = form.values_of(WRITTEN)
    values.tools.reverse()
    assert form.apply(WRITTEN, values) == WRITTEN


def test_a_form_keeps_comments_and_unknown_keys():
    values = replace(form.values_of(WRITTEN), title="no", model="large", ask_first=["shell"], plan_mode=True)
    values.removed_schedules = [each["id"] for each in values.schedules[1:]]
    values.schedules = [values.schedules[0] | {"zone": "Europe/Rome"}]
    text = form.apply(WRITTEN, values)
    assert form.values_of(text) == replace(values, removed_schedules=[])
    assert all(kept in text for kept in (b"# Keep me.", b"x-note: lunch", b"Tools: shell, read_file", b"Be warm."))
