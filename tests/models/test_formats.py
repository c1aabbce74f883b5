"""The three formats, checked against the types of the official SDKs."""

import importlib
from collections.abc import Iterator

import pytest
from pydantic import TypeAdapter, ValidationError

from jobs.providers import client
from jobs.providers.base import Call, Image, ModelError, Turn, Usage
from tests.models.fake_provider import KEY, TOOL, history_after, http_response, streamed
from tests.models.samples import ARGUMENTS, MESSAGES, REASONING, RESPONSES, STREAMS
from webapp.core.providers import kinds

SDK_TYPES = {
    "openai": (
        "openai.types.chat.completion_create_params.CompletionCreateParamsStreaming",
        "openai.types.chat.ChatCompletionChunk",
    ),
    "openai-responses": (
        "openai.types.responses.response_create_params.ResponseCreateParamsStreaming",
        "openai.types.responses.ResponseStreamEvent",
    ),
    "anthropic": (
        "anthropic.types.message_create_params.MessageCreateParamsStreaming",
        "anthropic.types.RawMessageStreamEvent",
    ),
}
every_kind = pytest.mark.parametrize("kind", STREAMS)


def sdk_type(path):
    module, _, name = path.rpartition(".")
    return TypeAdapter(getattr(importlib.import_module(module), name))


def exhaust(value):
    """The SDKs declare lists as iterables, which pydantic checks only as they are read."""
    if isinstance(value, dict | list | Iterator):
        for item in value.values() if isinstance(value, dict) else value:
            exhaust(item)


def test_every_kind_has_a_format_and_a_sample():
    assert all(map(client.wire_class, kinds.available())) and set(kinds.available()) == set(STREAMS)


@every_kind
def test_the_samples_are_what_the_sdk_expects(kind):
    adapter = sdk_type(SDK_TYPES[kind][1])
    assert all(adapter.validate_python(event) for event in STREAMS[kind] if event != {"type": "ping"})


@every_kind
def test_every_format_gives_the_same_reply(provider, kind):
    provider.kind = kind
    reply = provider.ask(streamed(*STREAMS[kind]))
    assert (reply.text, "".join(provider.shown), reply.reasoning) == ("Let me look.", "Let me look.", "Hmm.")
    assert (reply.calls, reply.usage) == ([Call("call_1", "look", ARGUMENTS)], Usage(50, 7, 20, 5))


@every_kind
def test_requests_are_what_the_sdk_would_send(provider, kind):
    provider.kind, sample = kind, streamed(*STREAMS[kind])
    first = Turn("user", "See", images=[Image("image/png", b"png")])
    reply = provider.ask(sample, turns=[first])
    if kind == "openai":
        reply.private = None  # other services added reasoning_content to this format
    provider.ask(sample, turns=[*history_after(reply, first), Turn("user", "More")], force_tool="look", max_tokens=99)
    adapter = sdk_type(SDK_TYPES[kind][0])
    exhaust(adapter.validate_python(provider.sent, extra="forbid"))
    assert "cG5n" in str(provider.sent)
    with pytest.raises(ValidationError):
        exhaust(adapter.validate_python(provider.sent | {"tools": [{"name": 5}]}, extra="forbid"))


@every_kind
def test_a_stream_that_ends_early_is_a_transient_failure(provider, kind):
    provider.kind = kind
    with pytest.raises(ModelError) as caught:
        provider.ask(streamed(*STREAMS[kind][:-2]))
    assert caught.value.retry


@pytest.mark.parametrize(
    ("kind", "error"),
    [
        ("openai", {"error": {"message": "Overloaded"}}),
        ("openai", {"object": "error", "message": "Overloaded"}),
        ("openai", {"choices": [], "x_groq": {"error": "Overloaded"}}),
        ("openai-responses", {"type": "error", "code": None, "message": "Overloaded"}),
        ("openai-responses", {"type": "response.failed", "response": {"error": {"message": "Overloaded"}}}),
        ("anthropic", {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}),
    ],
)
def test_an_error_inside_a_stream_is_reported(provider, kind, error):
    provider.kind = kind
    with pytest.raises(ModelError, match=r"acme.*\(Overloaded\)") as caught:
        provider.ask(streamed(*STREAMS[kind][:2], error))
    assert caught.value.retry


def test_encrypted_reasoning_goes_back_whole_and_only_to_its_model(provider):
    provider.kind, sample = "openai-responses", streamed(*RESPONSES)
    turns = history_after(provider.ask(sample))
    provider.ask(sample, turns=turns)
    assert provider.sent["store"] is False and provider.sent["input"][1:] == [
        REASONING,
        {"role": "assistant", "content": "Let me look.", "phase": "commentary"},
        {"type": "function_call", "call_id": "call_1", "name": "look", "arguments": ARGUMENTS},
        {"type": "function_call_output", "call_id": "call_1", "output": "42"},
    ]
    provider.ask(sample, turns=turns, model="another")
    assert REASONING not in provider.sent["input"]


def test_a_model_without_reasoning_is_not_asked_for_it(provider):
    provider.kind = "openai-responses"
    refusals = ("Encrypted content is not supported with this model.", "Unsupported parameter: 'reasoning.summary'")
    provider.ask(*(http_response(400, {"error": {"message": text}}) for text in refusals), streamed(*RESPONSES))
    assert not {"include", "reasoning"} & set(provider.sent)


@pytest.fixture
def claude(provider):
    provider.kind = "anthropic"
    return provider


def kinds_of_blocks(body):
    return [[block["type"] for block in m["content"]] for m in body["messages"] if m["role"] == "assistant"]


WHOLE, BARE = ["thinking", "text", "redacted_thinking", "tool_use"], ["text", "tool_use"]


def test_messages_are_cached_and_signed_thinking_goes_back_in_order(claude):
    claude.ask(streamed(*MESSAGES), turns=history_after(claude.ask(streamed(*MESSAGES))))
    assert kinds_of_blocks(claude.sent) == [WHOLE]
    assert claude.sent["messages"][1]["content"][0] == {"type": "thinking", "thinking": "Hmm.", "signature": "signed"}
    assert claude.sent["cache_control"] == claude.sent["system"][0]["cache_control"] == {"type": "ephemeral"}
    assert (claude.seen[0].path, claude.seen[0].headers["x-api-key"]) == ("/v1/messages", KEY)


@pytest.mark.parametrize("change", [{"system": "Be kind."}, {"tools": [TOOL, TOOL]}, {"model": "other"}, {}])
def test_thinking_from_before_a_change_stays_behind_and_later_thinking_goes_back(claude, change):
    turns = history_after(claude.ask(streamed(*MESSAGES)))
    if not change:
        turns[0] = Turn("user", "A summary of the chat so far")
    turns = history_after(claude.ask(streamed(*MESSAGES), turns=turns, **change), *turns)
    claude.ask(streamed(*MESSAGES), turns=turns, **change)
    assert kinds_of_blocks(claude.sent) == [BARE, WHOLE]


def test_thinking_that_is_refused_all_the_same_is_dropped(claude):
    refusal = http_response(400, {"type": "error", "error": {"message": "Invalid `signature` in `thinking` block"}})
    claude.ask(refusal, streamed(*MESSAGES), turns=history_after(claude.ask(streamed(*MESSAGES))))
    assert kinds_of_blocks(claude.sent) == [BARE]


def test_another_models_history_is_fitted_to_messages(claude):
    calls = [Call("functions.look:0", "look", "[1]"), Call("b", "look", "{}")]
    results = [Turn("tool", "", call_id=call.id, failed=True) for call in calls]
    turns = [Turn("user", "Hi"), Turn("assistant", " ", calls), *results, Turn("user", "?"), Turn("assistant", "So")]
    claude.ask(streamed(*MESSAGES), turns=turns)
    _, called, answers, _, last = claude.sent["messages"]
    assert called["content"][0]["id"].isalnum() and called["content"][0]["input"] == {}
    assert [block.get("tool_use_id") for block in answers["content"]] == [called["content"][0]["id"], "b", None]
    assert last["role"] == "user"
