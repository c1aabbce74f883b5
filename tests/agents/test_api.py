"""Agents, their files and their sessions, through the management API."""

import json

from harness.api import assert_error, data
from harness.model import call, script
from harness.waiting import unique


def read(project, path):
    return data(project.v1.get("/workspace/file", params={"path": path}))


def say(project, session, content):
    return data(project.v1.post(f"/sessions/{session}/messages", json={"content": content}))["reply"]


def open_session(project, agent, **more):
    return data(project.v1.post("/sessions", json={"profile": agent.name, **more}))["sessionId"]


def test_a_new_agent_runs_at_once_and_its_description_stays_text(project):
    description = 'a: "b"\n---\nschedules: [{cron: "* * * * *"}] ${SERVER_ONLY_VALUE}'
    view = data(project.v1.post("/agents", json={"name": "yes", "description": description}))
    assert (view["name"], view["description"], view["schedules"]) == ("yes", description, [])
    assert data(project.v1.post("/agents/yes/invoke", json={"content": script({"say": "hi"})})) == {"reply": "hi"}
    assert view["provider"] in data(project.v1.get("/info"))["providers"]
    assert_error(project.v1.post("/agents", json={"name": "yes"}), 400)


def test_an_agent_that_lacks_something_is_saved_with_warnings(project):
    agent = project.agent("juggle", provider="faraway")
    (view,) = (each for each in data(project.v1.get("/profiles")) if each["name"] == agent.name)
    assert "faraway" in view["warnings"][0] and "juggle" in view["warnings"][1]
    assert "faraway" in assert_error(project.v1.post(f"/agents/{agent.name}/invoke", json={"content": "Hi"}), 502)


def test_bad_requests_are_refused_and_change_nothing(hall, project):
    before = read(project, "agents/assistant/AGENT.md")
    bad_cron = "---\nschedules: [{id: odd, cron: soon}]\n---"
    assert "odd" in assert_error(project.v1.put("/agents/assistant", json={"agentMarkdown": bad_cron}), 400)
    assert_error(project.v1.put("/agents/nobody", json={"agentMarkdown": "Hi"}), 404)
    assert_error(project.v1.post("/agents/assistant/files", json={"files": {"a.md": ""}}), 400)
    assert_error(project.v1.post("/agents/nobody/invoke", json={"content": "x" * 32_769}), 400)
    assert_error(project.v1.post("/sessions", json={"profile": "nobody"}), 404)
    assert_error(project.v1.get("/sessions?status=odd"), 400)
    assert_error(project.v1.get("/workspace/file"), 400)
    assert_error(project.v1.post("/workspace/file", json={"path": "agents/nobody/a.md", "content": ""}), 400)
    assert_error(hall.key(project.id, ["employees:read"]).v1.delete("/agents/assistant"), 403)
    assert_error(project.v1.get("/agents/a%00b"), 404)
    assert read(project, "agents/assistant/AGENT.md") == before


def test_the_tree_keeps_every_archived_agent(project):
    for text in ("First.", "Second."):
        data(project.v1.post("/agents/twin/files", json={"files": {"AGENT.md": text, "a/b.md": ""}}))
        data(project.v1.delete("/agents/twin"))
    _agents, archive = data(project.v1.get("/workspace/tree"))["children"]
    assert [read(project, f"{each['path']}/AGENT.md") for each in archive["children"]] == ["First.", "Second."]
    assert archive["children"][0]["children"][2]["children"][0]["path"] == "archive/twin/a/b.md"


def test_a_draft_is_unwrapped_renamed_and_not_saved(project):
    answer = "Here it is:\n```markdown\n---\nname: other\ntools: [notify]\n---\nRun:\n```\nls\n```\n```\nEnjoy!"
    draft = data(project.v1.post("/agents/wanted/generate-files", json={"description": script({"say": answer})}))
    assert draft == {"files": {"AGENT.md": "---\nname: wanted\ntools: [notify]\n---\nRun:\n```\nls\n```\n"}}
    assert_error(project.v1.get("/agents/wanted"), 404)
    assert_error(project.v1.post("/agents/wanted/generate-files", json={"description": script({"say": "No."})}), 400)


def test_a_session_keeps_its_turns_also_a_failed_one(project):
    agent = project.agent("read_file")
    session = open_session(project, agent, userId="team/a:1")
    say(project, session, script(call("read_file", path="absent.md"), {"say": "Not there."}))
    assert_error(
        project.v1.post(f"/sessions/{session}/messages", json={"content": script({"fail": 400, "times": 9})}), 502
    )
    messages = data(project.v1.get(f"/sessions/{session}"))["messages"]
    assert [message["role"] for message in messages] == ["user", "assistant", "tool", "assistant", "user"]
    assert json.loads(messages[1]["toolCalls"][0]["argumentsJson"]) == {"path": "absent.md"}
    assert messages[2]["content"].startswith("工具执行失败: ")
    (summary,) = data(project.v1.get("/sessions"))
    assert (summary["userId"], summary["messageCount"]) == ("team/a:1", 5)


def test_an_archived_session_returns_when_it_is_created_again(project):
    agent = project.agent()
    session = open_session(project, agent)
    data(project.v1.delete(f"/sessions/{session}"))
    assert data(project.v1.get("/sessions")) == []
    assert data(project.v1.get("/sessions?status=ARCHIVED"))[0]["lastActiveAt"] is None
    assert open_session(project, agent) == data(project.v1.get("/sessions"))[0]["sessionId"] == session
    data(project.v1.delete(f"/agents/{agent.name}"))
    assert_error(project.v1.post(f"/sessions/{session}/messages", json={"content": "Hi"}), 503)


def test_what_one_user_saves_reaches_no_other_but_shows_in_the_memory_file(project, model):
    agent, fact, question = project.agent("save_memory"), unique("fact"), unique("question")
    say(project, open_session(project, agent, userId="one"), script(call("save_memory", content=fact, scope="core")))
    text = data(project.v1.get(f"/agents/{agent.name}/memory"))
    assert fact in text.partition("(user: one)")[2]
    edit = {"path": f"agents/{agent.name}/MEMORY.md", "content": f"{text}## 核心记忆\n- Shared wisdom\n"}
    data(project.v1.post("/workspace/file", json=edit))
    say(project, open_session(project, agent, userId="two"), question)
    prompt = model.requests(question)[-1]["body"]
    assert "Shared wisdom" in prompt and fact not in prompt


def test_a_skill_is_listed_to_the_model_and_read_on_demand(project, model):
    agent, note = project.agent("read_file"), unique("note")
    skill = {
        "path": f"agents/{agent.name}/skills/tea/SKILL.md",
        "content": "---\ndescription: Brews tea\n---\nSteep well.",
    }
    data(project.v1.post("/workspace/file", json=skill))
    answer = project.invoke(agent, script(call("read_file", path="skills/tea/SKILL.md"), {"echo": True}, note=note))
    first = model.requests(note)[0]["body"]
    assert "Brews tea" in first and "Steep well" not in first and "Steep well" in answer
