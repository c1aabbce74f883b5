"""Editing and regenerating."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

from harness.api import data
from harness.builds import RemoteBuild
from harness.model import call, script
from harness.person import Person
from harness.waiting import unique, until


def last_prompt(model, note):
    return model.requests(note)[-1]["body"]


def test_an_edit_takes_later_turns_and_their_summary_out_of_the_models_context(project, author, model):
    chat = author.new_chat(project.agent(more="settings:\n  max_history_turns: 2"))
    turns = [chat.ask(script({"say": f"answer-{number}"}, note=f"question-{number}")) for number in range(5)]

    edited = script({"say": "edited"}, note=(note := unique("note")))
    assert chat.replace(turns[1], content=edited).status_code == 204
    newer, prompt = chat.settle(), last_prompt(model, note)
    assert "answer-0" in prompt and not any(f"answer-{number}" in prompt for number in range(1, 5))
    assert "answer-3" not in author.text(chat.path)

    assert chat.replace(newer).status_code == 204
    versions = author.text(f"chats/{chat.token}/older", before=2**61, versions_of=chat.settle().id)
    assert versions.count('class="turn"') == 5 and "answer-0" not in versions and "Regenerate" not in versions


def test_a_double_click_makes_one_version_and_a_stale_tab_is_told(project, author):
    chat = author.new_chat(project.agent())
    first = chat.ask(script({"say": "One"}))
    with ThreadPoolExecutor() as pool:
        assert [each.status_code for each in pool.map(lambda _n: chat.replace(first), range(4))] == [204] * 4
    assert len(chat.tasks) == 2
    stale = chat.replace(first, content="Other words")
    assert stale.status_code == 409 and "already has a newer version" in stale.text


def test_a_refused_edit_changes_nothing(project, author):
    chat = author.new_chat(project.agent())
    first = chat.ask(script({"say": "One"}))
    assert chat.replace(first, content=" ").status_code == 400
    assert chat.replace(first, model="scripted/not-offered").status_code == 400
    chat.send(script({"words": 5000, "gap": 0.05}))
    assert chat.replace(first).status_code == 409
    assert [task.replaced_by for task in chat.tasks] == [None, None]
    author.post(f"{chat.path}/delete")


def test_another_model_answers_that_turn_alone(project, author, model):
    project.agent(model="other")
    chat, note = author.new_chat(project.agent()), unique("note")
    assert chat.replace(chat.ask(script({"say": "One"}, note=note)), model="scripted/other").status_code == 204
    chat.settle()
    chat.ask(script({"say": "Two"}))
    assert [json.loads(request["body"])["model"] for request in model.requests(note)] == ["plain", "other", "plain"]


def test_side_effects_are_named_through_every_later_version(project, author):
    chat = author.new_chat(project.agent("write_file", "current_time"))
    chat.replace(chat.ask(script(call("current_time"), {"say": "Read"})), content=script({"say": "x"}))
    harmless = chat.settle()
    assert "has not been undone" not in author.text(chat.path)
    chat.replace(harmless, content=script(call("write_file", path="a", content="a"), {"say": "x"}))
    for _version in range(2):
        assert "may do it again" in author.text(f"chats/tasks/{chat.settle().id}/version")
        chat.replace(chat.settle(), content=script({"say": "Nothing"}))
        assert "has not been undone" in author.text(chat.path)


def test_in_a_shared_chat_only_the_sender_replaces_and_only_that_turn(hall, project, author, model):
    agent, owner = project.agent(), Person(hall, project, "owner")
    workspace = data(project.api.post("/workspaces", json={"name": "Shared"}))["id"]
    path = f"workspaces/{workspace}/agents/{agent.id}"
    token = author.text(path).partition("/messages")[0].rpartition("/")[2]
    author.post(f"chats/{token}/messages", content=script({"say": "answer-old"}))
    project.ask(agent.channel, script({"say": "answer-theirs"}), workspace)
    version = "chats/tasks/" + author.text(path).partition('id="turn-')[2][:36] + "/version"

    assert owner.post(version, content="Forged").status_code == 403
    note = unique("note")
    assert author.post(version, content=script({"say": "new"}, note=note)).status_code == 204
    until(lambda: model.requests(note))
    for seen in (last_prompt(model, note), owner.text(path)):
        assert "answer-theirs" in seen and "answer-old" not in seen


def test_a_builds_run_offers_no_edit_in_its_chat(hall):
    owner = hall.sign_in()
    build = RemoteBuild(hall, owner, {"say": "Built"})
    build.run()
    links = set(
        re.findall(r"/p/[\w-]+/workspaces/[\w-]{36}", owner.get(build.path, headers={"Accept": "text/html"}).text)
    )
    (chat,) = (page for link in links if "Built" in (page := owner.get(link).text))
    assert "Edit the message" not in chat and "Regenerate" not in chat
