"""Providers as a running installation meets them."""

import json

import pytest

from tests.models.samples import STREAMS
from tests.models.stand_in import KEY, answered, chat, streamed
from tests.support.api import data
from tests.support.waiting import unique
from webapp.core.columns import new_id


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
    provider.replies += [answered(429, {}, Retry_After=1), chat("<think>Hmm.</think>", "ok")]
    assert project.ask(channel, "Hi") == "ok"
    provider.replies.append(answered(429, {}, Retry_After=3600))
    task = project.finish(project.send(channel, "Hi"))
    assert task["status"] == "failed" and "too many requests" in task["result_summary"] and len(provider.seen) == 3


def test_a_key_that_an_error_quotes_is_in_no_reply_log_or_page(hall, project, provider, agent_at):
    provider.replies.append(answered(401, {"error": {"message": f"Incorrect API key: {KEY}"}}))
    channel, workspace = agent_at().channel, new_id()
    task = project.finish(project.send(channel, "Hi", workspace))
    assert "did not accept the API key" in task["result_summary"]
    page = hall.sign_in().get("/admin/providers").raise_for_status().text
    assert KEY not in f"{task} {project.logs(channel, workspace)} {hall.log()} {page}"
