import json

import pytest

from jobs.providers.base import Call, Image, ModelError, Request, Turn, Usage
from jobs.providers.wires.openai import Format
from tests.models.fake_provider import KEY, chat, chunk, history_after, http_response, streamed
from webapp.core.providers import Endpoint

A, B = '{"q":"a"}', '{"q":"b"}'


def part(name=None, arguments=None, **more):
    function = {key: value for key, value in {"name": name, "arguments": arguments}.items() if value is not None}
    return chunk(tool_calls=[{**more, "function": function}])


def body_for(address, turns, **more):
    """What would be sent to a well-known service. Nothing is sent."""
    return Format(Endpoint("p", "openai", address), Request("m", "", turns, **more), set()).body()


PARALLEL_CALLS = {
    "interleaved": [
        part("look", "", index=0, id="1"),
        part("look", B[:3], index=1, id="2"),
        part(None, A, index=0),
        part(None, B[3:], index=1),
    ],
    "no index": [part("look", A[:4], id="1"), part(None, A[4:]), part("look", "", id="2"), part(None, B)],
    "same index": [part("look", A, index=0, id="1"), part("look", B, index=0, id="2")],
    "same index and no id": [part("look", A, index=0), part("look", B, index=0)],
    "same index, no id, in pieces": [
        part("look", "", index=0),
        part(None, A, index=0),
        part("look", ""),
        part(None, B),
    ],
    "neither index nor id": [part("look", A), part("look", B)],
    "empty id and name later": [
        part("look", "", index=0, id="1"),
        part("", A, index=0, id=""),
        part("look", B, index=1),
    ],
    "the id null": [part("look", A, index=0, id="null"), part("look", B, index=1, id="null")],
    "one id for both": [part("look", A, index=0, id="1"), part("look", B, index=1, id="1")],
    "name and id repeated": [
        part("look", A[:2], index=0, id="1"),
        part("look", A[2:], index=0, id="1"),
        part("look", "", index=0, id="1"),
        part("look", B, index=1, id="2"),
    ],
    "objects": [part("look", {"q": "a"}, index=0, id="1"), part("look", {"q": "b"}, index=1, id="2")],
}


@pytest.mark.parametrize("quirk", PARALLEL_CALLS)
def test_parallel_calls_stay_apart(provider, quirk):
    calls = provider.ask(chat(*PARALLEL_CALLS[quirk])).calls
    assert [(call.name, call.arguments) for call in calls] == [("look", A), ("look", B)]
    assert len({call.id for call in calls} - {"", "null"}) == 2


@pytest.mark.parametrize("arguments", ["", None, " ", "null"])
def test_missing_arguments_are_an_empty_object(provider, arguments):
    assert provider.ask(chat(part("look", arguments, index=0, id="1"))).calls == [Call("1", "look", "{}")]


def test_broken_arguments_are_kept_but_never_sent_back(provider):
    reply = provider.ask(chat(part("look", "{oops", index=0, id="1")))
    provider.ask(chat("ok"), turns=history_after(reply))
    assert reply.calls[0].arguments == "{oops"
    assert provider.sent["messages"][2]["tool_calls"][0]["function"]["arguments"] == "{}"


def test_an_id_from_an_earlier_turn_is_not_used_again(provider):
    same = chat(part("look", A, index=0, id="call_0"))
    assert provider.ask(same, turns=history_after(provider.ask(same))).calls[0].id != "call_0"


def test_only_what_was_set_is_sent(provider):
    provider.ask(chat("ok"), tools=[])
    assert set(provider.sent) == {"model", "messages", "stream", "stream_options"}
    assert (provider.seen[0].path, provider.seen[0].headers["authorization"]) == (
        "/v1/chat/completions",
        f"Bearer {KEY}",
    )


COUNTS = {"prompt_tokens": 50, "completion_tokens": 7, "prompt_tokens_details": {"cached_tokens": 20}}


@pytest.mark.parametrize(
    "last",
    [
        {"choices": [], "usage": COUNTS},
        {"choices": None, "x_groq": {"usage": COUNTS}},
        {"choices": [{"delta": {}, "finish_reason": "stop", "usage": COUNTS}]},
        {"usage": {"prompt_tokens": 50, "completion_tokens": 2, "total_tokens": 57, "prompt_cache_hit_tokens": 20}},
    ],
)
def test_usage_is_found_wherever_a_service_puts_it(provider, last):
    assert provider.ask(streamed(chunk("stop", content="ok"), last)).usage == Usage(50, 7, 20)


def test_tokens_are_estimated_when_none_are_reported(provider):
    usage = provider.ask(chat("word " * 100), turns=[Turn("user", "word " * 1000)]).usage
    assert 1000 < usage.input < 2500 and 100 < usage.output < 250


def test_the_output_limit_is_reported(provider):
    assert provider.ask(streamed(chunk("length", content="Once upon"))).truncated


def test_a_server_that_does_not_stream_is_understood(provider):
    whole = {"choices": [{"message": {"role": "assistant", "content": "ok"}, "finish_reason": "stop"}]}
    assert provider.ask(http_response(200, b"\n\n" + json.dumps(whole).encode())).text == "ok"


@pytest.mark.parametrize("ending", [[], [b"data: [DONE]\n\n"], [b'data: {"choi'], [b'data: {"lost\n\n', chunk("stop")]])
def test_half_an_answer_is_a_transient_failure(provider, ending):
    with pytest.raises(ModelError, match="before the answer was complete") as caught:
        provider.ask(streamed(chunk(content="Half"), *ending))
    assert caught.value.retry


def test_reasoning_content_goes_back_also_in_later_turns(provider):
    reply = provider.ask(chat(chunk(reasoning_content="Hm"), chunk(reasoning_content="m."), part("look", A, id="1")))
    provider.ask(chat("ok"), turns=[*history_after(reply), Turn("assistant", "Done."), Turn("user", "More")])
    assert (reply.reasoning, reply.text) == ("Hmm.", "")
    assert [m["reasoning_content"] for m in provider.sent["messages"] if m["role"] == "assistant"] == ["Hmm.", ""]


@pytest.mark.parametrize(
    "delta",
    [{"reasoning": "Hmm."}, {"content": [{"type": "thinking", "thinking": [{"type": "text", "text": "Hmm."}]}]}],
)
def test_other_reasoning_is_shown_but_not_sent_back(provider, delta):
    reply = provider.ask(chat(chunk(**delta), chunk(content=[{"type": "text", "text": "Yes"}])))
    assert (reply.reasoning, reply.text, reply.private) == ("Hmm.", "Yes", None)


def test_reasoning_details_go_back_whole(provider):
    text, secret = {"type": "reasoning.text", "index": 0}, {"type": "reasoning.encrypted", "data": "x"}
    pieces = [text | {"text": "Hm", "signature": ""}, text | {"text": "m."}, text | {"signature": "sig"}, secret]
    reply = provider.ask(chat(*(chunk(reasoning_details=[piece]) for piece in pieces), part("look", A, id="1")))
    provider.ask(chat("ok"), turns=history_after(reply))
    assert provider.sent["messages"][2]["reasoning_details"] == [text | {"text": "Hmm.", "signature": "sig"}, secret]


def test_a_thought_signature_goes_back_on_its_own_call(provider):
    signature = {"google": {"thought_signature": "c2ln"}}
    reply = provider.ask(chat(part("look", A, id="1"), part(extra_content=signature), part("look", B, id="2")))
    provider.ask(chat("ok"), turns=history_after(reply))
    assert [call.get("extra_content") for call in provider.sent["messages"][2]["tool_calls"]] == [signature, None]


LONG_ID = "toolu_" + "x" * 50
FOREIGN = [
    Turn("user", "Hi"),
    Turn("assistant", calls=[Call(LONG_ID, "look", A)]),
    Turn("tool", "42", call_id=LONG_ID),
    Turn("assistant"),
    Turn("user", "More"),
]


def test_another_models_history_is_fitted_to_each_service():
    deepseek, gemini, mistral, openai, groq = (
        body_for(f"https://{host}/v1", FOREIGN, max_tokens=9)
        for host in (
            "api.deepseek.com",
            "generativelanguage.googleapis.com",
            "api.mistral.ai",
            "api.openai.com",
            "api.groq.com",
        )
    )
    assert deepseek["messages"][1]["reasoning_content"] == "" and "reasoning_content" not in groq["messages"][1]
    assert "skip_thought_signature_validator" in str(gemini["messages"][1]["tool_calls"][0]["extra_content"])
    assert [m["role"] for m in mistral["messages"]] == ["user", "assistant", "tool", "assistant", "user"]
    assert [m["role"] for m in openai["messages"]] == ["user", "assistant", "tool", "user"]
    for body in (mistral, openai):
        call_id = body["messages"][1]["tool_calls"][0]["id"]
        assert len(call_id) == 9 and call_id.isalnum() and body["messages"][2]["tool_call_id"] == call_id
    assert mistral["max_tokens"] == openai["max_completion_tokens"] == groq["max_completion_tokens"] == 9


@pytest.mark.parametrize(
    ("field", "status", "error"),
    [
        ("temperature", 400, {"error": {"message": "Unsupported value: only 1 is allowed", "param": "temperature"}}),
        ("tool_choice", 400, {"error": {"message": "Thinking mode does not support this tool_choice"}}),
        ("stream_options", 422, {"message": {"detail": [{"type": "extra_forbidden", "loc": ["stream_options"]}]}}),
        ("max_tokens", 400, {"error": {"message": "'max_tokens' is not supported. Use 'max_completion_tokens'."}}),
    ],
)
def test_a_refused_option_is_left_out(provider, field, status, error):
    reply = provider.ask(http_response(status, error), chat("ok"), temperature=0.2, force_tool="look", max_tokens=9)
    assert reply.text == "ok" and field in provider.seen[0].body and field not in provider.sent
    assert 9 in (provider.sent.get("max_tokens"), provider.sent.get("max_completion_tokens"))


def test_a_refusal_is_remembered_only_if_leaving_the_option_out_helped(provider):
    refusal = http_response(400, {"error": {"message": "stream_options?"}})
    with pytest.raises(ModelError):
        provider.ask(refusal, refusal)
    provider.ask(refusal, chat("ok"))
    provider.ask(chat("ok"))
    assert ["stream_options" in seen.body for seen in provider.seen] == [True, False, True, False, False]


def test_a_model_that_refuses_images_is_told_about_them(provider):
    refusal = http_response(400, {"error": {"message": "unknown variant `image_url`, expected `text`"}})
    provider.ask(refusal, chat("ok"), turns=[Turn("user", "See", images=[Image("image/png", b"png")])])
    assert provider.seen[0].body["messages"][1]["content"][1]["image_url"]["url"] == "data:image/png;base64,cG5n"
    assert "An image was attached" in provider.sent["messages"][1]["content"]


def test_text_that_cannot_be_stored_is_replaced_both_ways(provider):
    broken = b'data: {"choices": [{"delta": {"content": "\xff"}}]}\n\n'
    call = part("look", '{"q": "\\ud800\\u0000"}', id="1")
    reply = provider.ask(chat("a\x00", "\ud83d", "\ude00", "\ud800", broken, call), turns=[Turn("user", "\udc00")])
    assert (reply.text, reply.calls[0].arguments) == ("a\ufffd😀\ufffd\ufffd", '{"q":"\ufffd\ufffd"}')
    assert b"\x00" not in "".join(provider.shown).encode() and provider.sent["messages"][1]["content"] == "\ufffd"


@pytest.mark.parametrize("finish", ["content_filter", "content_filter: RECITATION"])
def test_an_answer_that_a_filter_broke_off_is_not_taken_for_whole(provider, finish):
    with pytest.raises(ModelError, match="content_filter"):
        provider.ask(streamed(chunk(content="The first half"), chunk(finish)))
