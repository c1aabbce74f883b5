"""Each service's documented replies, on a stand-in."""

import copy
import dataclasses
import json
import random

import pytest

from jobs.engine import model_calls
from jobs.providers import connection_check, text_calls
from jobs.providers.base import ModelError, Request, Turn
from jobs.providers.wires import openai
from tests.models import samples
from tests.models.fake_provider import TOOL, chat, chunk, http_response, streamed
from webapp.core.agents.profile import Profile, Teammate
from webapp.core.providers import Endpoint, manage, pasted, presets

QWEN_LIMIT = "You exceeded your current quota. See https://help.aliyun.com/zh/model-studio/error-code#token-limit"
CALL = '{"name": "look", "arguments": {"q": "a"}}'


def error_of(provider, reply):
    with pytest.raises(ModelError) as caught:
        provider.ask(reply)
    return caught.value


@pytest.mark.parametrize(
    ("status", "error", "advice", "wait"),
    [
        (429, {"code": "insufficient_quota", "message": QWEN_LIMIT}, "too many requests", 20),
        (429, {"status": "RESOURCE_EXHAUSTED", "message": "Please retry in 17.3s."}, "too many requests", 17.3),
        (400, {"code": "Arrearage", "message": "Access denied"}, "out of credit", None),
        (400, {"message": "You have reached your specified API usage limits."}, "out of credit", None),
        (429, {"type": "exceeded_current_quota_error"}, "out of credit", None),
    ],
)
def test_a_limit_is_told_from_an_empty_account(provider, status, error, advice, wait):
    failure = error_of(provider, http_response(status, {"error": error}))
    assert advice in failure.message and (failure.retry, failure.retry_after) == (wait is not None, wait)


@pytest.mark.sqlite_only
@pytest.mark.parametrize("code", ["misalignment_policy_violation", "invalid_prompt", "bio_policy"])
def test_a_blocked_request_is_neither_retried_nor_taken_elsewhere(provider, actor, code):
    manage.create(actor, "acme", manage.Changes(base_url=provider.url, default_model="m"))
    agent = Teammate("a", 1, Profile("a", fallbacks=[{"provider": "mock", "model": None}]))
    with pytest.raises(ModelError, match="usage policy"):
        reply = streamed(chunk(content="So"), {"error": {"code": code, "message": "Blocked."}})
        model_calls._with_fallbacks(agent, lambda _model: provider.ask(reply), print)
    assert len(provider.seen) == 1


def test_a_refusal_runs_no_tool(provider):
    provider.kind, events = "anthropic", copy.deepcopy(samples.MESSAGES)
    events[-2]["delta"]["stop_reason"] = "refusal"
    assert provider.ask(streamed(*events)).calls == []


def test_a_filtered_response_is_not_blamed_on_its_length(provider):
    provider.kind = "openai-responses"
    cut = {"status": "incomplete", "incomplete_details": {"reason": "content_filter"}, "output": []}
    assert error_of(provider, streamed({"type": "response.incomplete", "response": cut})).blocked


@pytest.mark.parametrize(("model", "marks"), [("anthropic/claude-sonnet-5", 2), ("openai/gpt-6", 0)])
def test_claude_through_openrouter_is_asked_to_cache(model, marks):
    endpoint = Endpoint("router", "openai", presets.for_name("openrouter").base_url)
    body = openai.Format(endpoint, Request(model, "Be brief.", [Turn("user", "a"), Turn("user", "b")]), set()).body()
    assert json.dumps(body).count("cache_control") == marks


@pytest.mark.parametrize("name", ["deepseek", "qwen", "qwen-intl", "anthropic", "openai", "gemini"])
def test_each_presets_first_model_sees_images_and_holds_a_million_tokens(name):
    preset = presets.for_name(name)
    endpoint = Endpoint(name, preset.kind, preset.base_url)
    assert endpoint.sees_images(preset.models[0]) and endpoint.window(preset.models[0]) == 1_000_000


def test_ollama_is_asked_for_its_window(provider, monkeypatch):
    monkeypatch.setattr(presets, "for_url", lambda _url: presets.for_name("ollama"))
    provider.replies.append(http_response(200, {"models": [{"name": "qwen3:latest", "context_length": 32768}]}))
    assert connection_check._window_in_use(provider.endpoint, "qwen3") == 32768 and provider.seen[0].path == "/api/ps"
    assert dataclasses.replace(provider.endpoint).window("gemini-like") == 4096


@pytest.mark.parametrize("path", ["", "/", "/v1", "/openai", "/openai/v1/", "/openai/v1/chat/completions"])
def test_azure_has_its_own_route(path):
    assert pasted.parse_address(f"https://acme.openai.azure.com{path}")[0] == "https://acme.openai.azure.com/openai/v1"


@pytest.mark.parametrize(
    "text",
    [
        f"<tool_call>\n{CALL}\n</tool_call>",
        f"<tool_call>[{CALL}]</tool_call>",
        f"<think>Hmm.</think>\n<tool_call>{CALL}",
        f"[TOOL_CALLS] [{CALL}]",
        '[TOOL_CALLS]look[ARGS]{"q": "a"}',
        '<|python_tag|>{"name": "look", "parameters": {"q": "a"}}',
        '<function=look>{"q": "a"}</function>',
        "<tool_call>\n<function=look>\n<parameter=q>\na\n</parameter>\n</function>\n</tool_call>",
        CALL,
    ],
)
def test_a_call_that_is_the_whole_reply_is_run_and_never_shown(provider, text):
    reply = provider.ask(chat(*(text[at : at + 3] for at in range(0, len(text), 3))))
    assert ([(call.name, call.arguments) for call in reply.calls], reply.text) == ([("look", '{"q":"a"}')], "")
    assert not provider.shown


@pytest.mark.parametrize(
    "text",
    [
        f"The page says <tool_call>{CALL}</tool_call>",
        f"<tool_call>{CALL}</tool_call> is how it looks.",
        f"```json\n{CALL}\n```",
        f"> {CALL}",
        '<tool_call>{"name": "shell", "arguments": {}}</tool_call>',
        '{"name": "look", "description": "Looks.", "parameters": {}}',
        '{"name": "look"}',
        "[1, 2]",
    ],
)
def test_a_call_that_is_quoted_or_not_offered_stays_text(provider, text):
    reply = provider.ask(chat(text))
    assert (reply.calls, reply.text) == ([], text)


def test_damaged_calls_never_raise():
    rng, whole = random.Random(3), f"<tool_call>{CALL}</tool_call><function=look><parameter=q>a</parameter></function>"
    for _round in range(2000):
        start, end = sorted(rng.sample(range(len(whole)), 2))
        assert all(call.name == "look" for call in text_calls.parse(whole[:start] + whole[end:], [TOOL]))
