"""What real providers refuse, and the dialects that they speak."""

import json
import re

DIALECTS = {
    "plain": "OpenAI's own shape",
    "no-index": "tool-call fragments carry no index",
    "zero-index": "parallel calls arrive whole, all with index 0",
    "no-id": "tool calls carry no id",
    "repeat-id": "later fragments repeat the id and carry an empty name",
    "object-args": "arguments arrive as an object, and finish_reason is 'stop'",
    "reasoning": "streams reasoning_content, and refuses a tool turn that does not send it back",
    "signature": "tool calls carry extra_content, and it refuses a turn that does not send it back",
    "think-tags": "the answer starts with a <think> block, split across chunks",
    "keepalive": "comment lines, CRLF line ends, and a first chunk with no choices",
    "small-window": "refuses a request of more than 32,000 characters as too long",
}
SMALL_WINDOW = 32_000


class Refusal(Exception):
    def __init__(self, message, status=400, code="invalid_request_error"):
        self.status = status
        self.body = {"error": {"message": message, "type": "invalid_request_error", "code": code}}


def text_of(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def check(request):
    """Refuse what real providers refuse."""
    dialect, messages = request.get("model"), request["messages"]
    for tool in request.get("tools") or []:
        if not re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", tool["function"]["name"]):
            raise Refusal(f"invalid tool name {tool['function']['name']!r}")
    if request.get("tools") == []:
        raise Refusal("tools must not be an empty list")
    waiting = set()
    for message in messages:
        if message["role"] == "tool":
            if message.get("tool_call_id") not in waiting:
                raise Refusal("a tool message must answer a call of the assistant message before it")
            waiting.remove(message["tool_call_id"])
            continue
        if waiting:
            raise Refusal(f"tool calls without a result: {sorted(waiting)}")
        calls = message.get("tool_calls") or []
        waiting = {call.get("id") for call in calls}
        if len(waiting) < len(calls) or not all(waiting):
            raise Refusal("every tool call needs an id of its own")
        for call in calls:
            try:
                json.loads(call["function"]["arguments"])
            except (TypeError, ValueError):
                raise Refusal("tool call arguments must be a string of valid JSON") from None
        if message["role"] == "assistant" and not calls and not text_of(message):
            raise Refusal("an assistant message needs content or tool calls")
        if calls and dialect == "reasoning" and not message.get("reasoning_content"):
            raise Refusal("reasoning_content must be passed back with tool calls")
        if calls and dialect == "signature" and "extra_content" not in calls[0]:
            raise Refusal("function call is missing a thought_signature")
    if waiting:
        raise Refusal(f"tool calls without a result: {sorted(waiting)}")
    if dialect == "small-window" and len(json.dumps(messages, ensure_ascii=False)) > SMALL_WINDOW:
        raise Refusal("This model's maximum context length is 8192 tokens.", code="context_length_exceeded")
