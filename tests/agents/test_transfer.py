"""Importing and exporting agents as zips and folders."""

import io
import random
import stat
import zipfile

import pytest
from click.testing import CliRunner

from webapp.cli import export_agents, import_agents
from webapp.core.accounts.access import Actor
from webapp.core.admin import project_creation
from webapp.core.agents import folders, roster
from webapp.core.authoring import bundles, transfer
from webapp.core.schedules import registry
from webapp.infra.errors import Invalid, Problem, TooLarge

MAIN = "---\nname: scout\ntools: [read_file]\nskills: [knots]\nbootstrap: [SOUL.md]\n---\nLook out.\n"
MEMORY = "## 核心记忆\n- [2026-01-02 03:04:05] North is up.\n\n## 归档记忆\n"
TREE = {
    "agents/scout/AGENT.md": MAIN,
    "agents/scout/MEMORY.md": MEMORY,
    "agents/scout/脚本/run.sh": "#!/bin/sh\r\n",
    "agents/scout/.DS_Store": "",
    "skills/tides/SKILL.md": "---\ndescription: Tides\n---\nHigh, low.",
    "skills/knots/SKILL.md": "---\ndescription: Knots\n---\nOver, under.",
    "skills/spare/SKILL.md": "Unused.",
    "archive/old/AGENT.md": "Retired.",
    "SOUL.md": "Be kind.",
    "private.key": "not for agents",
}
LINKS = {"agents/scout/skills/tides": "../../../skills/tides", "agents/scout/key": "../../private.key"}
GATHERED = {"AGENT.md", "SOUL.md", "脚本/run.sh", "skills/tides/SKILL.md", "skills/knots/SKILL.md"}


def zip_of(files, links=None, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", method) as archive:
        for path, content in files.items():
            archive.writestr(path, content)
        for path, target in (links or {}).items():
            entry = zipfile.ZipInfo(path)
            entry.external_attr = stat.S_IFLNK << 16
            archive.writestr(entry, target)
    return stream.getvalue()


def import_upload(actor, content, name="team.zip"):
    return transfer.import_bundle(actor, bundles.from_uploads([(name, io.BytesIO(content))]))


def files_of(actor, name="scout"):
    return folders.get_files(roster.get_teammate_by_name(actor.project_id, name).id)


def test_a_zip_brings_memory_and_linked_skills_but_nothing_else_that_a_link_names(actor):
    report = import_upload(actor, zip_of(TREE, LINKS))
    (outcome,) = report.outcomes
    assert (outcome.state, outcome.memories, set(files_of(actor))) == ("created", 1, GATHERED)
    assert "link key" in outcome.notes[0] and "archive" in report.notes[0] and "“spare”" in report.notes[1]


def test_a_round_trip_loses_nothing(actor, admin):
    import_upload(actor, zip_of(TREE, LINKS))
    exported = dict(transfer.export(actor))
    elsewhere = Actor.system(project_creation.create_project(admin, "Elsewhere").id)
    import_upload(elsewhere, packed := bundles.to_zip(exported.items()).read())
    assert dict(transfer.export(elsewhere)) == exported and exported["agents/scout/MEMORY.md"] == MEMORY.encode()
    assert {outcome.state for outcome in import_upload(actor, packed).outcomes} == {"unchanged"}


def test_a_schedule_that_was_switched_off_is_exported_as_off(actor):
    folders.save(actor, "owl", {"AGENT.md": "---\nschedules:\n  - id: night\n    cron: '@daily'\n---\n"})
    registry.set_enabled(actor, registry.get_by_name(actor.project_id, "night"), False)
    assert b"    enabled: false\n" in dict(transfer.export(actor, ["owl"]))["agents/owl/AGENT.md"]


@pytest.mark.sqlite_only
@pytest.mark.parametrize("chosen", ["", "agents", "agents/scout", "agents/scout/AGENT.md"])
def test_the_commands_take_and_give_folders(actor, tmp_path, monkeypatch, chosen):
    root = tmp_path / ".oryxos"
    for path, content in (TREE | LINKS).items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).symlink_to(content) if path in LINKS else (root / path).write_bytes(content.encode())

    def run(module, path):
        monkeypatch.setattr(module, "open_installation", lambda: None)
        return CliRunner().invoke(module.command, [str(path), "--project", actor.project_id])

    assert "scout: created" in run(import_agents, root / chosen).output and set(files_of(actor)) == GATHERED
    assert run(export_agents, tmp_path / "out").exit_code == 0
    assert (tmp_path / "out/agents/scout/脚本/run.sh").stat().st_mode & stat.S_IXUSR
    assert "already exists" in str(run(export_agents, tmp_path / "out").exception)


@pytest.mark.sqlite_only
def test_the_report_names_what_needs_attention_and_a_broken_agent_stops_no_other(actor):
    needy = (
        "---\nprovider: faraway\nschedules: [{id: odd, cron: whenever}]\n"
        "notify_channels: [{url: '${TEAM_HOOK}'}]\nmcp_servers: [hub]\n---\n"
    )
    broken, kept = import_upload(actor, zip_of({"broken/AGENT.md": "---\n[\n---", "needy/AGENT.md": needy})).outcomes
    assert (broken.state, kept.state, kept.name) == ("refused", "created", "needy")
    assert all(word in " ".join(kept.notes) for word in ("“odd”", "whenever", "faraway", "TEAM_HOOK", "hub"))


@pytest.mark.sqlite_only
def test_a_lone_file_is_an_agent(actor):
    assert import_upload(actor, b"Help.", "My Helper.md").outcomes[0].name == "my-helper"


@pytest.mark.sqlite_only
def test_an_unsafe_or_useless_zip_is_refused_whole(actor, monkeypatch):
    for path in ("../x", "/x", "a/../../x", "..\\x"):
        with pytest.raises(Invalid, match="inside the folder"):
            import_upload(actor, zip_of({"AGENT.md": MAIN, path: "x"}))
    with pytest.raises(Invalid, match="unusual compression"):
        import_upload(actor, zip_of({"AGENT.md": MAIN}, method=zipfile.ZIP_BZIP2))
    with pytest.raises(Invalid, match="No agent"):
        import_upload(actor, zip_of({"a.txt": ""}))
    monkeypatch.setattr(bundles, "MAX_BYTES", 100_000)
    with pytest.raises(TooLarge):
        import_upload(actor, zip_of({"AGENT.md": MAIN, "zeros": bytes(100_000)}))
    assert not roster.find_by_name(actor.project_id, "scout")


@pytest.mark.sqlite_only
def test_a_damaged_zip_never_crashes(actor):
    rng, whole, refusals = random.Random(2), zip_of(TREE, LINKS), 0
    for _ in range(80):
        damaged = bytearray(whole)
        for _ in range(4):
            damaged[rng.randrange(len(whole))] = rng.randrange(256)
        try:
            refusals += import_upload(actor, damaged).outcomes[0].state == "refused"
        except Problem:
            refusals += 1
    assert refusals
