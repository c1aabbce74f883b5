"""Finds the step of the script that a request has reached."""

import json
import re

from harness.scripted.rules import text_of

CONTROL_TOOLS = ("choose_agent", "propose_plan")
FILLER = "scripted-value"


def from_schema(schema, root, pick):
    if "$ref" in schema:
        return from_schema(root["$defs"][schema["$ref"].rsplit("/", 1)[1]], root, pick)
    if "anyOf" in schema:
        return from_schema(schema["anyOf"][0], root, pick)
    if "enum" in schema:
        return pick if pick in schema["enum"] else schema["enum"][0]
    kind = schema.get("type", "object")
    if kind == "object":
        return {key: from_schema(sub, root, pick) for key, sub in schema.get("properties", {}).items()}
    if kind == "array":
        return [from_schema(schema.get("items", {"type": "string"}), root, pick) for _ in range(2)]
    return {"integer": 1, "number": 1, "boolean": False}.get(str(kind), FILLER)


def control_calls(message):
    names = (call["function"]["name"] for call in message.get("tool_calls") or [])
    return {name for name in names if name in CONTROL_TOOLS}


def is_call(step):
    return "call" in step or "calls" in step


def steps_played(script, messages):
    turn = 0
    for message in messages:
        if message["role"] != "assistant" or control_calls(message):
            continue
        if not message.get("tool_calls"):
            if FILLER in text_of(message):
                continue
            # A history may keep an answer and drop the tool rounds that led to it.
            while turn < len(script) and is_call(script[turn]):
                turn += 1
        turn += 1
    return turn


def newest_script(prompts):
    """Return the position and text of the newest message that has a script, and the parsed script."""
    position, text = next((prompt for prompt in reversed(prompts) if "SCRIPT:" in prompt[1]), (0, ""))
    try:
        return position, text, json.JSONDecoder().raw_decode(text.rpartition("SCRIPT:")[2].lstrip())[0]
    except ValueError:
        return position, text, []


def next_step(request):
    """The step to play, and a key that names it for counting failures."""
    messages = request["messages"]
    prompts = [(i, text_of(m)) for i, m in enumerate(messages) if m["role"] in ("system", "developer", "user")]
    picks = re.findall(r"PICK:([\w-]+)", " ".join(text for _, text in prompts))
    called = {name for message in messages[prompts[-1][0] :] for name in control_calls(message)}
    pick = picks[-1] if picks else None
    tools = {t["function"]["name"]: t["function"] for t in request.get("tools") or []}
    choice = request.get("tool_choice")
    forced = choice["function"]["name"] if isinstance(choice, dict) else None
    position, text, script = newest_script(prompts)
    if name := forced or next((n for n in CONTROL_TOOLS if n in tools and n not in called), None):
        schema = tools[name].get("parameters", {})
        given = next((entry[name] for entry in script if name in entry), None)
        return {"call": name, "args": given or from_schema(schema, schema, pick)}, None
    if schema := (request.get("response_format") or {}).get("json_schema", {}).get("schema"):
        return {"say": json.dumps(from_schema(schema, schema, pick))}, None
    steps = [entry for entry in script if entry.keys().isdisjoint(CONTROL_TOOLS)]
    turn = steps_played(steps, messages[position:])
    for number, step in enumerate(steps):
        if number == turn or (number < turn and step.get("repeat")):
            if is_call(step) and (not tools or choice == "none"):
                break
            return step, (text, number)
    return {"say": "done"}, None
