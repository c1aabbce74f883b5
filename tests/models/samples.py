"""One reply in each format: it thinks, says "Let me look.", and calls a tool. The official SDKs check these."""

from tests.models.fake_provider import chunk

ARGUMENTS = '{"q":"a"}'

CHAT = [
    chunk(role="assistant", reasoning_content="Hmm."),
    chunk(content="Let me "),
    chunk(content="look."),
    chunk(tool_calls=[{"index": 0, "id": "call_1", "type": "function", "function": {"name": "look", "arguments": ""}}]),
    chunk(tool_calls=[{"index": 0, "function": {"arguments": ARGUMENTS}}]),
    chunk("tool_calls"),
    chunk()
    | {
        "choices": [],
        "usage": {
            "prompt_tokens": 50,
            "completion_tokens": 7,
            "total_tokens": 57,
            "prompt_tokens_details": {"cached_tokens": 20, "cache_write_tokens": 5},
        },
    },
]

REASONING = {
    "type": "reasoning",
    "id": "rs_1",
    "summary": [{"type": "summary_text", "text": "Hmm."}],
    "encrypted_content": "whole",
}
_TEXT = {"type": "output_text", "text": "Let me look.", "annotations": []}
_MESSAGE = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "phase": "commentary"}
_CALL = {"type": "function_call", "id": "fc_1", "call_id": "call_1", "name": "look", "arguments": ARGUMENTS}
_IN_TEXT = {"item_id": "msg_1", "output_index": 1, "content_index": 0}
_RESPONSE = {
    "id": "resp_1",
    "object": "response",
    "created_at": 0,
    "model": "m",
    "output": [],
    "parallel_tool_calls": True,
    "tool_choice": "auto",
    "tools": [],
}
_COMPLETED = {
    "status": "completed",
    "output": [REASONING, _MESSAGE | {"content": [_TEXT]}, _CALL],
    "usage": {
        "input_tokens": 50,
        "input_tokens_details": {"cached_tokens": 20, "cache_write_tokens": 5},
        "output_tokens": 7,
        "output_tokens_details": {"reasoning_tokens": 2},
        "total_tokens": 57,
    },
}
RESPONSES = [
    {"type": f"response.{name}", "sequence_number": number, **fields}
    for number, (name, fields) in enumerate(
        [
            ("created", {"response": _RESPONSE}),
            ("output_item.added", {"output_index": 0, "item": REASONING | {"encrypted_content": "who"}}),
            ("output_item.done", {"output_index": 0, "item": REASONING}),
            ("output_item.added", {"output_index": 1, "item": _MESSAGE | {"content": []}}),
            ("content_part.added", {**_IN_TEXT, "part": _TEXT | {"text": ""}}),
            ("output_text.delta", {**_IN_TEXT, "delta": "Let me ", "logprobs": []}),
            ("output_text.delta", {**_IN_TEXT, "delta": "look.", "logprobs": []}),
            ("output_item.done", {"output_index": 1, "item": _MESSAGE | {"content": [_TEXT]}}),
            ("output_item.added", {"output_index": 2, "item": _CALL | {"arguments": ""}}),
            ("function_call_arguments.delta", {"item_id": "fc_1", "output_index": 2, "delta": ARGUMENTS}),
            ("output_item.done", {"output_index": 2, "item": _CALL}),
            ("completed", {"response": _RESPONSE | _COMPLETED}),
        ]
    )
]


def _block(index, start, *deltas):
    return [
        {"type": "content_block_start", "index": index, "content_block": start},
        *({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas),
        {"type": "content_block_stop", "index": index},
    ]


_USAGE = {"input_tokens": 25, "cache_read_input_tokens": 20, "cache_creation_input_tokens": 5, "output_tokens": 1}
MESSAGES = [
    {
        "type": "message_start",
        "message": {"id": "m", "type": "message", "role": "assistant", "model": "m", "content": [], "usage": _USAGE},
    },
    {"type": "ping"},
    *_block(
        0,
        {"type": "thinking", "thinking": "", "signature": ""},
        {"type": "thinking_delta", "thinking": "Hmm."},
        {"type": "signature_delta", "signature": "signed"},
    ),
    *_block(
        1,
        {"type": "text", "text": ""},
        {"type": "text_delta", "text": "Let me "},
        {"type": "text_delta", "text": "look."},
    ),
    *_block(2, {"type": "redacted_thinking", "data": "sealed"}),
    *_block(
        3,
        {"type": "tool_use", "id": "call_1", "name": "look", "input": {}},
        {"type": "input_json_delta", "partial_json": ARGUMENTS[:3]},
        {"type": "input_json_delta", "partial_json": ARGUMENTS[3:]},
    ),
    {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": 7}},
    {"type": "message_stop"},
]

STREAMS = {"openai": CHAT, "openai-responses": RESPONSES, "anthropic": MESSAGES}
