"""Turns a step into the pieces of a reply, in the dialect that was asked for."""

import json
import re
import uuid

from harness.scripted.rules import text_of


def tool_calls(step, dialect):
    calls = []
    for wanted in step.get("calls") or ([step] if "call" in step else []):
        arguments = wanted.get("raw", json.dumps(wanted.get("args", {}), ensure_ascii=False))
        call = {"id": f"call_{uuid.uuid4().hex[:12]}", "type": "function"}
        call["function"] = {"name": wanted["call"], "arguments": arguments}
        if dialect == "object-args":
            call["function"]["arguments"] = wanted.get("args", {})
        if dialect == "no-id":
            del call["id"]
        if dialect == "signature" and not calls:
            call["extra_content"] = {"google": {"thought_signature": "c2lnbmF0dXJl"}}
        calls.append(call)
    return calls


def text_pieces(step, request):
    if "words" in step:
        pieces = [f"w{i} " for i in range(step["words"])]
    elif step.get("echo"):
        results = []
        for message in reversed(request["messages"]):
            if message["role"] == "assistant":
                break
            if message["role"] == "tool":
                results.insert(0, text_of(message))
        pieces = ["RESULTS: " + " | ".join(results)]
    else:
        pieces = re.findall(r" *[^ ]+ *", step.get("say", ""))
    if request.get("model") == "think-tags" and pieces:
        pieces = ["<th", "ink>private ", "thoughts</th", "ink>\n\n", *pieces]
    return pieces


def call_deltas(calls, dialect):
    for index, call in enumerate(calls):
        if dialect in ("zero-index", "object-args", "no-id"):
            yield {"tool_calls": [{"index": 0 if dialect == "zero-index" else index, **call}]}
            continue
        where = {} if dialect == "no-index" else {"index": index}
        name, arguments = call["function"]["name"], call["function"]["arguments"]
        yield {"tool_calls": [{**where, **call, "function": {"name": name, "arguments": ""}}]}
        size = max(4, len(arguments) // 8)
        for start in range(0, len(arguments), size):
            fragment = {**where, "function": {"arguments": arguments[start : start + size]}}
            if dialect == "repeat-id":
                fragment["id"], fragment["function"]["name"] = call["id"], ""
            yield {"tool_calls": [fragment]}
