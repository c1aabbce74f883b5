import pytest
from sqlalchemy import func, select, update

from harness import storage
from harness.seed import add_project
from webapp.core.accounts.access import Actor
from webapp.core.admin import backups, project_deletion, retention
from webapp.core.chats import channels, events, tasks
from webapp.core.chats.event_types import Kind
from webapp.core.chats.tasks import Status, Task
from webapp.core.search import finding, indexing
from webapp.core.search.tables import Entry
from webapp.core.workspaces import deletion, workspaces
from webapp.infra import clock
from webapp.infra.db import store
from webapp.infra.process.config import Settings


def found(work, typed):
    return [hit.message.text for hit in finding.messages(Actor.system(work.project_id), typed).hits]


def entries():
    return store.first(select(func.count(Entry.id)))


def test_words_are_found_in_any_of_the_four_languages(work):
    english, russian = "The Quarterly budget is in report_final.xlsx", "Отчёты за квартал готовы"
    chinese, japanese = "请把预算发给我的猫", "東京と京都のホテルを予約して"
    work.answered(english, russian), work.answered(chinese, japanese)
    expected = {
        **{typed: [english] for typed in ("BUDGET quarter", "final.xlsx", "is", '"budget" & (is*')},
        **{typed: [chinese] for typed in ("猫", "预算", "发给我", "我 预算")},
        **{typed: [japanese] for typed in ("京", "京都", "ﾎﾃﾙ", "予約して")},
        **{typed: [] for typed in ("東京都", "budget 猫", "udget", "budget OR 猫", "'\\:*", "\x00", "§")},
        "отчет": [russian],
    }
    assert {typed: found(work, typed) for typed in expected} == expected


def test_a_question_is_found_at_once_and_its_answer_when_it_comes(work):
    task = work.asked("Where is the parcel?")
    assert found(work, "parcel") == ["Where is the parcel?"]
    tasks.transition(
        task,
        Status.COMPLETED,
        drafts=[events.draft(task.id, Kind.ANSWER, "The parcel left.", {"demo": False}, work.agent)],
    )
    assert found(work, "parcel") == ["The parcel left.", "Where is the parcel?"] and entries() == 2


def test_a_task_that_commits_after_later_ones_were_indexed_is_not_missed(work, monkeypatch):
    work.answered("parcel one")
    indexing.index_all()
    earlier = clock.now() - clock.DAY
    with monkeypatch.context() as patch:
        patch.setattr(clock, "now", lambda: earlier)
        work.answered("parcel two", place=channels.invocation(work.project_id, work.agent.id))
    assert sorted(found(work, "parcel")) == ["parcel one", "parcel two"]


def test_a_task_that_ends_or_goes_while_it_is_being_indexed_comes_out_right(work, monkeypatch):
    ending, going, read = work.asked("parcel asked"), work.answered("parcel gone"), indexing.threads.run

    def meanwhile(*arguments):
        monkeypatch.undo()
        tasks.transition(
            ending,
            Status.COMPLETED,
            drafts=[events.draft(ending.id, Kind.ANSWER, "parcel sent", {"demo": False}, work.agent)],
        )
        store.remove(store.find(Task, going.id))
        return read(*arguments)

    monkeypatch.setattr(indexing.threads, "run", meanwhile)
    indexing.index_batch(work.project_id)
    assert found(work, "parcel") == ["parcel sent", "parcel asked"]


def test_a_long_backlog_is_owned_up_to_and_then_paged_without_gaps(work, monkeypatch):
    monkeypatch.setattr(indexing, "BATCH", 8)
    monkeypatch.setattr(indexing, "MAX_TRANSACTION_CHARACTERS", 150)
    for number in range(23):
        work.answered(f"parcel {number}", f"parcel {number} sent")
    assert finding.messages(Actor.system(work.project_id), "parcel").is_behind
    indexing.index_all()
    seen, before = [], events.LATEST
    while before:
        hits, before, is_behind = finding.messages(Actor.system(work.project_id), "parcel", before)
        seen += [hit.message.text for hit in hits]
    assert not is_behind and seen == [f"parcel {n}{end}" for n in range(22, -1, -1) for end in (" sent", "")]


@pytest.mark.parametrize("near", [1, 2, 5, 11, 12, 13])
def test_matches_on_both_sides_of_the_newest_stretch_come_once_and_in_order(work, monkeypatch, near):
    for name, value in {"RECENT_ENTRIES": near, "PAGE": 2, "CANDIDATES": 3}.items():
        monkeypatch.setattr(finding, name, value)
    for number in range(6):
        work.answered(f"parcel {number}", f"parcels {number}" if number % 2 else "sent")
    seen, before = [], events.LATEST
    while before:
        hits, before, _is_behind = finding.messages(Actor.system(work.project_id), "parcel", before)
        seen += [hit.message.text for hit in hits]
    assert seen == [f"{word} {n}" for n in range(5, -1, -1) for word in ["parcels"] * (n % 2) + ["parcel"]]


def test_other_projects_deleted_workspaces_and_purged_tasks_are_never_found(work, work_in):
    other = work_in(add_project("Other"))
    other.answered("parcel of theirs"), work.answered("parcel indexed")
    indexing.index_all()
    work.answered("parcel not yet indexed")
    assert found(work, "theirs") == [] and found(other, "parcel") == ["parcel of theirs"]

    deletion.delete(work.actor, work.workspace.id)
    workspaces.revive(work.actor, work.workspace.id)
    old = work.answered("parcel old")
    assert found(work, "parcel") == ["parcel old"]

    store.execute(update(Task).where(Task.id == old.id).values(created_at=1, completed_at=1))
    retention.set_days(work.actor, 1)
    retention.purge()
    work.answered("a letter")  # on SQLite its entries take the freed ids
    assert found(work, "parcel") == [] and found(work, "letter") == ["a letter"]

    project_deletion.delete_project(work.actor)
    project_deletion.erase_deleted()
    assert entries() == 2


@pytest.mark.parametrize("destination", ["sqlite", "postgres"])
def test_the_index_comes_through_a_backup_into_either_database(work, destination, postgres, redis, tmp_path):
    work.answered("预算 parcel one")
    indexing.index_all()
    work.answered("预算 parcel two")
    backups.create(tmp_path / "backup")
    url = postgres.new_database() if destination == "postgres" else None
    with storage.started(Settings(data=tmp_path / "restored", database_url=url, redis_url=redis.url)):
        backups.restore(tmp_path / "backup")
        assert found(work, "算 parc") == ["预算 parcel two", "预算 parcel one"]


@pytest.mark.sqlite_only
def test_a_result_is_marked_and_leads_to_its_place_however_old(work, read, admin_client):
    old = work.answered("<script>parcel</script> sent")
    newer = [work.answered(f"Errand {number}") for number in range(25)]
    page = read("search?q=parcel")
    assert page.mark.text == "parcel" and "<script>parcel</script> sent" in page.text
    around = read(page.select_one("a.title")["href"])
    assert [turn["id"] for turn in around.select(".turn")] == [f"turn-{task.id}" for task in (old, *newer[:10])]
    onward = admin_client.get(around.select_one(".page-header a")["href"])
    assert onward.location == work.url(f"workspaces/{work.workspace.id}#turn-{newer[9].id}")


@pytest.mark.sqlite_only
def test_jumping_offers_the_closest_name_first_and_only_what_the_person_may_open(work, read, viewer, client_of):
    def offered(typed, **who):
        return [option.select_one(".truncate").text for option in read(f"jump?q={typed}", **who).select("a")]

    for name in ("Мой отчёт", "Отчёты", "Отчёт"):
        workspaces.create(work.actor, name)
    add_project("Secret plans")
    assert offered("ОТЧЕТ") == ["Отчёт", "Отчёты", "Мой отчёт", "Search the chats for “ОТЧЕТ”"]
    assert offered("secret")[:2] == ["Secrets", "Secret plans"]
    assert offered("secret", client=client_of(viewer)) == ["Search the chats for “secret”"]
    assert read(f"jump?q={work.agent.name}").a["href"] == work.url(f"agents/{work.agent.name}")


def test_a_snippet_leaves_out_the_signs_of_markdown(work):
    work.answered("How did we do?", "## Sales\n**South** fell.\n\n| Region | Change |\n|---|--:|\n| South | -15% |")
    (hit,) = finding.messages(Actor.system(work.project_id), "south").hits
    assert "".join(piece.text for piece in hit.snippet).split() == [
        "Sales",
        "South",
        "fell.",
        "Region",
        "Change",
        "South",
        "-15%",
    ]
