"""Providers, called from a running installation."""

import json
import threading

import pytest

from harness.api import data
from harness.waiting import unique, until
from tests.models.fake_provider import KEY, STREAM_HEAD, chat, chunk, event, framed, http_response, streamed
from tests.models.samples import STREAMS
from webapp.core import usage
from webapp.infra.db.columns import new_id


@pytest.fixture
def agent_at(project, provider):
    def add(kind="openai", more=""):
        name = unique("provider")
        data(project.v1.post("/providers", json={"name": name, "baseUrl": provider.url, "apiKey": KEY, "kind": kind}))
        return project.agent("current_time", provider=name, model=provider.model, more=more)

    return add


@pytest.mark.parametrize(
    ("kind", "wanted"),
    [
        ("openai", '"reasoning_content": "Hmm."'),
        ("openai-responses", '"encrypted_content": "whole"'),
        ("anthropic", '"signature": "signed"'),
    ],
)
def test_reasoning_goes_back_after_an_approval_and_stays_out_of_the_answer(project, provider, agent_at, kind, wanted):
    calling = json.loads(json.dumps(STREAMS[kind]).replace('"name": "look"', '"name": "current_time"'))
    answering = [event for event in STREAMS[kind] if "call_1" not in str(event) or "completed" in event.get("type", "")]
    answering = [event for event in answering if event.get("index") != 3]
    provider.replies += [streamed(*calling), streamed(*answering)]
    channel, workspace = agent_at(kind, "ask_first: [current_time]").channel, new_id()
    task = project.send(channel, "What time is it?", workspace)
    data(project.decide(project.plans(channel, workspace, wait=60)[0], workspace))
    assert project.finish(task)["result_summary"] == "Let me look."
    assert len(provider.seen) == 2 and wanted in json.dumps(provider.sent)


def test_a_short_wait_is_kept_and_a_long_one_fails_clearly(project, provider, agent_at):
    channel = agent_at().channel
    provider.replies += [http_response(429, {}, Retry_After=1), chat("<think>Hmm.</think>", "ok")]
    assert project.ask(channel, "Hi") == "ok"
    provider.replies.append(http_response(429, {}, Retry_After=3600))
    task = project.finish(project.send(channel, "Hi"))
    assert task["status"] == "failed" and "too many requests" in task["result_summary"] and len(provider.seen) == 3


def test_a_key_that_an_error_quotes_is_in_no_reply_log_or_page(hall, project, provider, agent_at):
    provider.replies.append(http_response(401, {"error": {"message": f"Incorrect API key: {KEY}"}}))
    channel, workspace = agent_at().channel, new_id()
    task = project.finish(project.send(channel, "Hi", workspace))
    assert "did not accept the API key" in task["result_summary"]
    page = hall.sign_in().get("/admin/providers").raise_for_status().text
    assert KEY not in f"{task} {project.logs(channel, workspace)} {hall.log()} {page}"


def test_a_long_wait_goes_to_the_fallback_model(project, provider, agent_at):
    provider.replies.append(http_response(429, {}, Retry_After=3600))
    path = f"agents/{(agent := agent_at()).name}/AGENT.md"
    text = data(project.v1.get("/workspace/file", params={"path": path}))
    text = text.replace("provider:", "provider:\n  fallback: [{name: scripted, model: plain}]")
    data(project.v1.post("/workspace/file", json={"path": path, "content": text}))
    assert project.ask(agent.channel, "Hi") == "done" and len(provider.seen) == 1


def calls_of(task_id):
    return usage.of_task(task_id).calls


@pytest.mark.parametrize(
    "sent", [b"", STREAM_HEAD + framed(event(chunk(content="Once upon")))], ids=["silent", "started"]
)
def test_stop_closes_a_silent_models_connection_and_what_it_wrote_is_counted(hall, project, provider, agent_at, sent):
    closed = threading.Event()
    provider.replies.append(lambda connection: connection.sendall(sent) or connection.recv(1) or closed.set())
    channel, workspace = agent_at().channel, new_id()
    with project.stream(channel, workspace, deltas=1) as stream:
        task = project.send(channel, "Hi", workspace)
        until(lambda: stream.read_until("delta") if sent else provider.seen)
    data(project.api.post(f"/tasks/{task['task_id']}/cancel"))
    assert closed.wait(20) and len(provider.seen) == 1
    until(lambda: hall.inside(calls_of, task["task_id"]) == bool(sent), 10)


@pytest.mark.parametrize("earlier", [[], ["Hmm.</think>\nHello"]], ids=["tagged", "untagged"])
def test_a_reply_that_ends_at_the_limit_while_it_thinks_is_no_answer(project, provider, agent_at, earlier):
    thought = chunk(content="Let me see" if earlier else "<think>Let me see")
    provider.replies += [*map(chat, earlier), streamed(thought, chunk("length"))]
    channel = agent_at().channel
    assert [project.ask(channel, "Hi") for _reply in earlier] == ["Hello"] * len(earlier)
    task = project.finish(project.send(channel, "Hi"))
    assert task["status"] == "failed" and "output limit" in task["result_summary"]


def test_a_tool_name_that_providers_refuse_does_not_enter_the_history(project, provider, agent_at):
    made_up = {"index": 0, "id": "c1", "function": {"name": "multi_tool_use.parallel<|x|>", "arguments": "{}"}}
    provider.replies += [chat(chunk(tool_calls=[made_up])), chat("ok")]
    assert project.ask(agent_at().channel, "Hi") == "ok"
    assert provider.sent["messages"][2]["tool_calls"][0]["function"]["name"] == "multi_tool_use_parallel__x__"
