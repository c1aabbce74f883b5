import json
import random
import re

import pytest
from sqlalchemy import select

from harness.api import data
from harness.model import call, script
from harness.person import Person
from harness.seed import EMAIL
from harness.waiting import unique, until
from webapp.core.accounts import roles, users
from webapp.core.accounts.access import Actor
from webapp.core.chats import personal
from webapp.core.files.scopes import Scope
from webapp.infra.db import store
from webapp.infra.db.columns import Base
from webapp.infra.folders import remove_tree


def _tables_holding(word):
    return [name for name, table in Base.metadata.tables.items() if word in repr(store.rows(select(table)))]


def _folder_exists(project_id, scope):
    return Scope(project_id, scope).folder.exists()


def _delete_user(email):
    roles.delete_user(Actor.command_line(), users.get_by_email(email).id)


@pytest.mark.parametrize(
    ("message", "title"),
    [
        ("# Plan the offsite\n\nIn May", "Plan the offsite In May"),
        ("```python\nprint(1)\n```", "print(1)"),
        ("word " * 30, "word " * 11 + "word…"),
        ("长" * 100, "长" * 59 + "…"),
        ("***", "…"),
    ],
)
def test_a_title_is_the_first_messages_opening(message, title):
    assert personal.title_from(message) == title


def test_any_message_gives_a_short_title_on_one_line():
    chance = random.Random(14)
    for _attempt in range(500):
        title = personal.title_from("".join(chance.choices("ab 长\n\r\t#`*\0\u2028", k=chance.randrange(1, 300))))
        assert 0 < len(title) <= personal.AUTOMATIC_TITLE and title.splitlines() == [title.strip()]


def test_memory_is_shared_by_a_persons_chats_and_files_are_not(project, author, model):
    agent, fact = project.agent("save_memory", "write_file", "list_dir"), unique("fact")
    work = (call("save_memory", content=fact, scope="core"), call("write_file", path="mine.md", content="x"))
    first = author.new_chat(agent).ask(script(*work, {"say": "Noted"}))

    second = author.new_chat(agent).ask(script(call("list_dir"), {"echo": True}, note=(note := unique("note"))))
    assert fact in json.dumps(model.requests(note)) and "mine.md" not in second.result_summary

    memory = f"memory/person-{first.user_id}"
    memory_id = author.text(memory).partition(f"/{memory}/")[2].partition('"')[0]
    assert author.post(f"{memory}/{memory_id}", text="Corrected").status_code == 303
    author.new_chat(agent).ask(script({"say": "Hi"}, note=(note := unique("note"))))
    assert "Corrected" in (prompt := json.dumps(model.requests(note))) and fact not in prompt


def test_chats_do_not_wait_for_each_other(project, author):
    agent = project.agent()
    (slow := author.new_chat(agent)).send(script({"words": 5000, "gap": 0.05}))
    assert author.new_chat(agent).ask(script({"say": "At once"})).result_summary == "At once"
    assert author.post(f"chats/tasks/{slow.tasks[0].id}/stop").status_code == 204


def test_a_deleted_chat_leaves_nothing_and_a_stale_tab_cannot_bring_it_back(hall, project, author):
    chat, word = author.new_chat(project.agent("write_file")), unique("word").replace("-", "")
    task = chat.ask(script(call("write_file", path="a.md", content=word), {"say": word}, note=word))
    chat.ask(script({"fail": 400}, note=word))
    until(lambda: word in author.text("search", q=word[:-1]))
    chat.send(script({"words": 5000, "gap": 0.02}, note=word))

    assert author.post(f"{chat.path}/delete").status_code == 303
    assert hall.inside(_tables_holding, word) == [] and chat.tasks == []
    for refused in (chat.send("Again", files=[("files", ("a.txt", b"x"))]), author.get(chat.path)):
        assert refused.status_code == 404 and "has been deleted" in refused.text
    assert not hall.inside(_folder_exists, project.id, task.scope)
    assert author.email.partition("@")[0] in Person(hall, project, email=EMAIL).text("usage/personal-chats")


def test_deleting_a_user_erases_their_chats_and_memory(hall, project, author):
    word = unique("word")
    work = (call("save_memory", content=word), call("write_file", path="a.md", content=word), {"say": word})
    task = author.new_chat(project.agent("save_memory", "write_file")).ask(script(*work, note=word))
    hall.inside(_delete_user, author.email)
    until(lambda: not hall.inside(_tables_holding, word) and not hall.inside(_folder_exists, project.id, task.scope))


def test_an_export_holds_whole_current_messages(project, author):
    chat, long = author.new_chat(project.agent()), "长" * 9000
    chat.replace(chat.ask(script({"say": "Old answer"})), content=script({"say": "**New** answer"}, note=long))
    chat.settle()
    author.post(f"{chat.path}/title", title='Q3 "plan" / 计划')

    exported = author.get(f"{chat.path}/export")
    assert exported.text.startswith('# Q3 "plan" / 计划\n') and "Q3-plan-" in exported.headers["Content-Disposition"]
    assert long in exported.text and "\n**New** answer\n" in exported.text and "Old answer" not in exported.text


def test_a_copy_goes_on_in_the_workspace_and_replaces_nothing(hall, project, author, model):
    agent, colleague = project.agent("write_file", "read_file", "recall_memory"), Person(hall, project)
    workspace = data(project.api.post("/workspaces", json={"name": "Shared"}))["id"]
    project.use(agent, "write_file", workspace, path="uploads/a.txt", content="theirs")
    chat = author.new_chat(agent)
    chat.ask(script(call("recall_memory"), {"say": "First answer"}), files=[("files", ("a.txt", b"mine"))])

    def copy(**more):
        assert author.post(f"{chat.path}/copy", workspace_id=workspace, **more).status_code == 303
        return author.text(f"workspaces/{workspace}")

    def stored(path):
        return colleague.get(f"files/workspace-{workspace}/content", path=f"uploads/{path}")

    assert "The chat was copied here." in copy(with_files="true")
    assert "already has" in copy(with_files="true")
    assert (stored("a.txt").text, stored("a-2.txt").text, stored("a-3.txt").status_code) == ("theirs", "mine", 404)
    chat.ask(script({"say": "Second answer"}), files=[("files", ("b.txt", b"mine"))])
    copy()
    page = colleague.text(f"workspaces/{workspace}")
    assert page.count("copied from a personal chat") == 2 and "a-2.txt" in page and 'class="step' not in page
    assert stored("b.txt").status_code == 404

    author.post(f"{chat.path}/delete")
    project.ask("work-group", f"@{agent.name} " + script({"say": "Seen"}, note=(note := unique("note"))), workspace)
    assert {"role": "assistant", "content": "Second answer"} in json.loads(model.requests(note)[-1]["body"])["messages"]


def test_a_chat_user_writes_in_workspaces_and_steers_only_their_own_tasks(project, author):
    agent = project.agent()
    task = project.send(agent.channel, script({"say": "x"}), mode="plan")
    workspace = task["workspace_id"]
    plan = until(lambda: project.plans(agent.channel, workspace))[0]
    page = author.text(f"workspaces/{workspace}/agents/{agent.id}")
    assert "Everyone in this project can read this chat." in page and "/stop" not in page

    for path in (
        f"chats/tasks/{task['task_id']}/stop",
        f"chats/plans/{plan['plan_id']}",
        f"workspaces/{workspace}/delete",
    ):
        assert author.post(path, confirm="true").status_code == 403, path
    for path in (f"files/workspace-{workspace}/delete?path=a", f"memory/workspace-{workspace}/1/remove"):
        assert author.post(path).status_code == 403, path
    token = page.partition("/messages")[0].rpartition("/")[2]
    assert author.post(f"chats/{token}/messages", content="Hello").status_code == 204


def test_allow_resumes_a_personal_chat_with_a_notice_and_not_with_words_of_its_author(hall, project, author):
    chat, admin = author.new_chat(project.agent("fetch_webpage")), Person(hall, project, email=EMAIL)
    chat.ask(script(call("fetch_webpage", url="http://refused.test/page"), {"say": "Refused"}))
    request = re.search(r"requests/[\w-]{36}", admin.text("whitelist"))[0]
    assert admin.post(request, allow="true").status_code < 400
    until(lambda: len(chat.tasks) == 2)
    author.post(f"chats/tasks/{chat.tasks[1].id}/stop")

    assert "Resumed after access was allowed: refused.test" in (page := author.text(chat.path))
    assert "Call the tool" not in page + author.text(f"{chat.path}/export")


def test_whoever_tries_a_new_draft_answers_its_plan(hall, project):
    editor = Person(hall, project)
    draft = {"title": "Draft", "instructions": "Help.", "plan_mode": "true", "approvers": "other@example.com"}
    editor.post("new-agent/trial", content=script({"say": "Done"}), **draft).raise_for_status()
    plan = until(lambda: re.search(r"plans/[\w-]{36}", editor.text("inbox")))[0]
    assert "Approve" in editor.text(plan)
    assert editor.post(f"chats/{plan}", confirm="true").status_code == 204


def test_read_only_folders_are_removed_and_links_are_not_followed(tmp_path):
    (outside := tmp_path / "outside").mkdir(mode=0o500)
    (locked := tmp_path / "chat" / "locked").mkdir(parents=True)
    (locked / "notes.md").write_text("Some words")
    (locked / "link").symlink_to(outside)
    locked.chmod(0)
    remove_tree(tmp_path / "chat")
    assert [*tmp_path.iterdir()] == [outside] and outside.stat().st_mode & 0o777 == 0o500


def test_a_chats_whole_life_on_postgresql(new_hall, postgres):
    hall = new_hall(database_url=postgres.new_database()).start().set_up()
    person, agent = Person(hall, hall.main, email=EMAIL), hall.main.agent("save_memory")
    workspace = data(hall.main.api.post("/workspaces", json={"name": "Shared"}))["id"]
    chat = person.new_chat(agent)
    first = chat.ask(script(call("save_memory", content="A fact"), {"say": "Aardvark"}, note="Zebra"))
    assert chat.replace(first, content=script({"say": "Wombat"})).status_code == 204
    newer = chat.settle()

    assert "Aardvark" in person.text(f"chats/{chat.token}/older", before=2**61, versions_of=newer.id)
    assert person.post(f"{chat.path}/pin", pinned="1").status_code == 303
    assert "Pinned" in person.text("my-chats", q="ZEBRA") and "admin" in person.text("usage/personal-chats")
    assert person.post(f"{chat.path}/copy", workspace_id=workspace).status_code == 303
    for path in (chat.path, f"{chat.path}/export", f"workspaces/{workspace}"):
        assert "Wombat" in (text := person.text(path)) and "Aardvark" not in text
    assert person.text("search", q="wombat").count("<mark>") == 4
    assert person.post(f"{chat.path}/delete").status_code == 303
    assert hall.inside(_tables_holding, "Aardvark") == []
