"""Tool calls that arrive as the reply's text, as Ollama, vLLM and llama.cpp often send them.

Text counts as a call only if it is the whole reply, and names tools that were offered. A call that is quoted, in a
sentence or in a code block, stays text: it may come from a page or a file that the model has read.
"""

import contextlib
import json
import re
from collections.abc import Iterator
from typing import Any

from jobs.providers.base import Call, ToolSpec

_MARKERS = ("<tool_call>", "<|tool_call|>", "<function_call>", "<tools>", "<|python_tag|>", "[TOOL_CALLS]")
_STARTS = (*_MARKERS, "<function=", '{"name"')
_BETWEEN = re.compile(
    rf"(?:[\s;]|{'|'.join(map(re.escape, _MARKERS))}|</(?:tool_call|function_call|tools|function)>)*+"
)
_NAME_FIRST = re.compile(r"<function=([\w-]+)>\s*|([\w-]+)\[ARGS\]")  # Llama's and Qwen's form, and Mistral's
_PARAMETER = re.compile(r"<parameter=([\w-]+)>\n?(.*?)\n?</parameter>\s*", re.DOTALL)
_DECODER = json.JSONDecoder(strict=False)


def parse(text: str, tools: list[ToolSpec]) -> list[Call]:
    offered = {tool.name: tool for tool in tools}
    if offered and text.lstrip().startswith(("<", "[", "{")):
        with contextlib.suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
            return [Call("", offered[name].name, arguments) for name, arguments in _calls(text, offered)]
    return []


def _calls(text: str, offered: dict[str, ToolSpec]) -> Iterator[tuple[str, str]]:
    """Raises as soon as it meets anything that is no call."""
    position = 0
    while (between := _BETWEEN.match(text, position)) and (position := between.end()) < len(text):
        if named := _NAME_FIRST.match(text, position):
            arguments, position = _arguments_at(text, named.end(), offered[name := named[1] or named[2]])
            yield name, json.dumps(arguments)
        else:
            found, position = _DECODER.raw_decode(text, position)
            yield from map(_from_object, found if isinstance(found, list) else [found])


def _from_object(found: dict[str, Any]) -> tuple[str, str]:
    call = found.get("function", found)
    arguments = call["arguments"] if "arguments" in call else call["parameters"]
    if "description" in call:
        raise ValueError("This is a tool's definition.")
    return call["name"], arguments if isinstance(arguments, str) else json.dumps(arguments)


def _arguments_at(text: str, position: int, tool: ToolSpec) -> tuple[Any, int]:
    if text.startswith("{", position):
        return _DECODER.raw_decode(text, position)
    arguments = {}
    while found := _PARAMETER.match(text, position):
        name, value, position = found[1], found[2], found.end()
        is_text = tool.parameters.get("properties", {}).get(name, {}).get("type", "string") == "string"
        arguments[name] = value if is_text else json.loads(value.lower() if value in ("True", "False") else value)
    return arguments, position


class StreamFilter:
    """Holds back a reply that starts as a call does. If it turns out to be none, the stored reply brings it."""

    def __init__(self, tools: list[ToolSpec]) -> None:
        self._start, self._is_text = "", not tools

    def feed(self, chunk: str) -> str:
        if self._is_text:
            return chunk
        if self._start.lstrip().startswith(_STARTS):
            return ""
        self._start += chunk
        start = self._start.lstrip()
        self._is_text = not any(start.startswith(each) or each.startswith(start) for each in _STARTS)
        return self._start if self._is_text else ""
