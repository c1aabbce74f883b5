"""The demo model. It follows a few fixed rules, and says so, so that Crewhall can be tried without a provider."""

import re
import secrets
import time
from typing import Any

import orjson

from jobs.providers.base import Call, OnText, Reply, Request, ToolSpec, Turn
from webapp.infra.text import catalogues, locales, texts
from webapp.infra.text.i18n import _

WORD_SECONDS = 0.012
NOTICE = _(
    "This is the demo model: it follows a few fixed rules and does not understand you. "
    "For real answers, an administrator can connect a model on the Providers page."
)
_QUOTE_LIMIT = 600
_HEADING = re.compile(r"\A\[.*\]\n")  # the date and sender, which the engine puts above each message
_PLAN_PROMPT = re.compile(r"\[.*(finish_step|propose_plan).*\]\n")
_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>Demo page</title>
<body style="font: 20px/1.5 system-ui; max-width: 36em; margin: 4em auto; padding: 0 1em">
<h1>Demo page</h1><p>The demo model always writes this page. Connect a real model to get what you asked for.</p>
"""
# Each rule is (tool, pattern, arguments). The first whose tool the agent has and whose pattern matches is used.
# An argument of None is replaced by the message.
_RULES: list[tuple[str, str, dict[str, str | None]]] = [
    ("recall_memory", r"recall|do you (remember|know)", {"keyword": "", "query": ""}),
    ("save_memory", r"remember|记住|覚えて|запомни", {"content": None}),
    ("write_file", r"\b(page|site|website|html)\b", {"path": "index.html", "content": _PAGE}),
    ("write_file", r"\b(write|create|make|save)\b.*\b(file|note)\b", {"path": "demo-note.txt", "content": None}),
    ("list_dir", r"\bfiles?\b|folder|文件|ファイル|файл", {"path": "."}),
    ("current_time", "", {}),
    ("list_dir", "", {"path": "."}),
    ("save_memory", "", {"content": None}),
]
_ABOUT_ITSELF = re.compile(
    r"what can you|能.{0,6}什么|何が?でき|что (ты|вы) (можешь|умеешь|можете|умеете)|чем .{0,12}помочь", re.I
)
_LANGUAGES = {"ja": "[ぁ-ヿ]", "zh_Hans": "[一-鿿]", "ru": "[а-яё]"}  # by the script of the message
_CONTROL_TOOLS = ("choose_agent", "propose_plan", "finish_step")


def complete(request: Request, on_text: OnText) -> Reply:
    tools = {tool.name: tool for tool in request.tools}
    user_turns = {position: turn.text for position, turn in enumerate(request.turns) if turn.role == "user"}
    user_messages = [text for text in user_turns.values() if not _PLAN_PROMPT.match(text)]
    user_message, later_turns = (
        user_messages[-1] if user_messages else "",
        request.turns[max(user_turns, default=0) + 1 :],
    )
    message = _HEADING.sub("", user_message)
    wish = f"site {message}" if "You work on the build" in request.system else message  # a build always gets the page
    if call := _next_call(tools, message, wish, later_turns, _zone_for(user_message)):
        return Reply(calls=[Call(f"demo_{secrets.token_hex(8)}", call[0], orjson.dumps(call[1]).decode())])
    text = _agent_file(message) if not tools and "AGENT.md" in request.system else _answer(message, later_turns, tools)
    for word in re.findall(r"\s*\S+\s*", text):
        on_text(word)
        time.sleep(WORD_SECONDS)
    return Reply(text)


def _next_call(
    tools: dict[str, ToolSpec], message: str, wish: str, later_turns: list[Turn], zone: str
) -> tuple[str, Any] | None:
    called = [call for turn in later_turns for call in turn.calls]
    names = [call.name for call in called]
    for name in ("choose_agent", "propose_plan"):
        if name in tools and name not in names:
            return name, _minimal_value(tools[name].parameters, message, f"Demo: answer “{_shorten(message, 80)}”")
    if all(name in _CONTROL_TOOLS for name in names) and not _ABOUT_ITSELF.search(wish[:100]):
        if "read_file" in tools and (attached := re.search(r"\[Attached file: (.+)\]", message)):
            return "read_file", {"path": attached[1]}
        for name, pattern, arguments in _RULES:
            if name in tools and re.search(pattern, wish[:2000], re.IGNORECASE):
                properties = tools[name].parameters.get("properties", {})
                arguments = arguments | {"timezone": zone}
                return name, {
                    key: message if value is None else value for key, value in arguments.items() if key in properties
                }
    if "finish_step" in tools and "finish_step" not in names:
        return "finish_step", {"number": 1, "outcome": "failed" if any(turn.failed for turn in later_turns) else "done"}
    return None


def _zone_for(user_message: str) -> str:
    """The time zone of a city that the message mentions, or else the sender's, taken from the heading."""
    text, zones = f" {' '.join(re.findall('[a-z]+', user_message[:2000].lower()))} ", locales.zones()
    mentioned = [zone for zone in zones if f" in {zone.rpartition('/')[2].replace('_', ' ').lower()} " in text]
    sender_zone = next((word for word in re.findall(r"[\w/+-]+", user_message[:80]) if word in zones), "UTC")
    return min(mentioned, default=sender_zone)


def _minimal_value(schema: dict[str, Any], message: str, text: str) -> Any:
    """The smallest value that fits the schema. For an enum, a choice that the message names, or the first."""
    if choices := schema.get("enum"):
        return next((choice for choice in choices if str(choice).lower() in message.lower()), choices[0])
    if schema.get("type") == "object":
        properties = schema.get("properties", {})
        return {name: _minimal_value(properties[name], message, text) for name in schema.get("required", properties)}
    if schema.get("type") == "array":
        return [_minimal_value(schema.get("items", {}), message, text)]
    return {"integer": 1, "number": 1, "boolean": False}.get(schema.get("type", ""), text)


def _answer(message: str, later_turns: list[Turn], tools: dict[str, ToolSpec]) -> str:
    language = next((code for code, script in _LANGUAGES.items() if re.search(script, message[:2000])), None)
    lead, quoted = _lead_and_quote(message, later_turns, tools)
    lead, notice = (catalogues.translate_to(text, language) for text in (lead, NOTICE))
    return f"{lead}\n\n> {_shorten(quoted, _QUOTE_LIMIT)}\n\n*{notice}*"


def _lead_and_quote(message: str, later_turns: list[Turn], tools: dict[str, ToolSpec]) -> tuple[str, str]:
    results = {turn.call_id: turn for turn in later_turns if turn.role == "tool"}
    for call in (call for turn in later_turns for call in turn.calls if call.name not in _CONTROL_TOOLS):
        if (result := results.get(call.id)) and result.failed:
            return _(
                "To show how agents work, I called the tool `%(name)s`. It did not work:", name=call.name
            ), result.text
        if result:
            return _("To show how agents work, I called the tool `%(name)s`. It answered:", name=call.name), result.text
    if tools and _ABOUT_ITSELF.search(message[:100]):
        lead = _("With a real model, I could answer questions, write for you, and do work with these tools:")
        return lead, ", ".join(f"`{name}`" for name in tools if name not in _CONTROL_TOOLS)
    return _("You wrote:"), message


def _agent_file(message: str) -> str:
    name = "-".join(re.findall(r"[a-z]{4,12}", message.lower())[:3]) or "new-agent"
    return (
        f"---\nname: {name}\ndescription: {orjson.dumps(_shorten(message, 200)).decode()}\n"
        "tools: [current_time, read_file, write_file, list_dir, fetch_webpage, notify]\n---\n"
        f"Your job: {_shorten(message, 2000)}\n\n(The demo model only copied your wish. A real model writes more.)\n"
    )


def _shorten(text: str, limit: int) -> str:
    return texts.truncate(texts.one_line(text), limit)
