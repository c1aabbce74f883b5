"""OpenAI Chat Completions.

Many services implement it, and this parser handles their quirks.
"""

import json
from dataclasses import dataclass, field
from typing import Any, ClassVar

from jobs.providers.base import Call, Reply, Request, Turn, Usage
from jobs.providers.errors import ProviderError
from jobs.providers.stream import IncompleteStreamError
from jobs.providers.wires import Wire, compatible_call_id, data_url, sendable_arguments, token_count, tool_definition
from webapp.core.providers import Endpoint

_PLACEHOLDER_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}


@dataclass(slots=True)
class _PartialCall:
    """A tool call that is still arriving."""

    index: int | None
    id: str = ""
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    extra: Any = None

    def is_followed_by(self, name: str, call_id: str, arguments: str) -> bool:
        """Whether a fragment with no new index or id starts another call. Some services repeat the name in each."""
        if not (name and self.name):
            return False
        return name != self.name or (bool(arguments or not call_id) and self._has_complete_arguments())

    def _has_complete_arguments(self) -> bool:
        try:
            return isinstance(json.loads("".join(self.arguments)), dict)
        except ValueError:
            return False


class Format(Wire):
    route = "/chat/completions"
    optional: ClassVar = {
        "temperature": "temperature",
        "tool_choice": "tool.choice",
        "stream_options": "stream_options",
        "cache_control": "cache_control",
        "max_tokens": "max_completion_tokens",
        "reasoning_content": "reasoning_content.*(unsupported|not permitted)|extra_forbidden.*reasoning_content",
    }

    def __init__(self, endpoint: Endpoint, request: Request, refused: set[str]) -> None:
        super().__init__(endpoint, request, refused)
        self.preset = endpoint.preset
        self.partial_calls: list[_PartialCall] = []
        self.reasoning: list[str] = []
        self.expects_reasoning_back = False
        self.reasoning_details: list[dict[str, Any]] = []
        self.finish_reason: str | None = None
        self.usage: Any = None

    def body(self) -> dict[str, Any]:
        request = self.request
        body = {"model": request.model, "messages": self._messages(), "stream": True}
        body["stream_options"] = {"include_usage": True}
        if request.tools:
            body["tools"] = [{"type": "function", "function": tool_definition(tool)} for tool in request.tools]
            if request.force_tool:
                body["tool_choice"] = {"type": "function", "function": {"name": request.force_tool}}
        if request.temperature is not None:
            body["temperature"] = request.temperature
        if request.max_tokens:
            body["max_completion_tokens" if "max_tokens" in self.refused else self.preset.limit_field] = (
                request.max_tokens
            )
        return body

    def _messages(self) -> list[dict[str, Any]]:
        system, turns = self.request.system, self.request.turns
        messages: list[dict[str, Any]] = [{"role": "system", "content": system}] if system else []
        include_reasoning = "reasoning_content" not in self.refused and (
            self.preset.needs_reasoning or any(turn.private and "reasoning_content" in turn.private for turn in turns)
        )
        for turn in turns:
            if turn.role == "tool":
                call_id = compatible_call_id(turn.call_id, self.preset.call_id)
                messages.append({"role": "tool", "tool_call_id": call_id, "content": turn.text})
            elif turn.role == "user":
                if self.preset.needs_answer_after_tools and messages and messages[-1]["role"] == "tool":
                    messages.append({"role": "assistant", "content": "Noted."})
                images = [{"type": "image_url", "image_url": {"url": data_url(image)}} for image in turn.images]
                content = [{"type": "text", "text": turn.text}, *images] if images else turn.text
                messages.append({"role": "user", "content": content})
            elif turn.text or turn.calls:
                messages.append(self._assistant(turn, include_reasoning))
        if self.preset.marks_claude_cache and "claude" in self.request.model and "cache_control" not in self.refused:
            _mark_for_cache(messages)
        return messages

    def _assistant(self, turn: Turn, include_reasoning: bool) -> dict[str, Any]:
        private = turn.private or {}
        message: dict[str, Any] = {"role": "assistant", "content": turn.text or None}
        if include_reasoning:
            message["reasoning_content"] = private.get("reasoning_content", "")
        if "reasoning_details" in private:
            message["reasoning_details"] = private["reasoning_details"]
        extras = dict(
            enumerate(private.get("extra_content") or ([_PLACEHOLDER_SIGNATURE] if self.preset.needs_signature else []))
        )
        for position, call in enumerate(turn.calls):
            function = {"name": call.name, "arguments": sendable_arguments(call)}
            entry = {"id": compatible_call_id(call.id, self.preset.call_id), "type": "function", "function": function}
            if extras.get(position):
                entry["extra_content"] = extras[position]
            message.setdefault("tool_calls", []).append(entry)
        return message

    def read(self, events: list[Any]) -> bool:
        for event in events:
            if "usage" in event or "error" in event or "x_groq" in event or "choices" not in event:
                self._read_envelope(event)
            for choice in event.get("choices") or ():
                delta = choice.get("delta") or choice.get("message") or {}
                if len(delta) == 1 and type(content := delta.get("content")) is str:
                    self.text.append(content)
                else:
                    self._read_delta(delta)
                if finish_reason := choice.get("finish_reason"):
                    self.finish_reason, self.usage = finish_reason, choice.get("usage") or self.usage
                    if finish_reason in ("error", "insufficient_system_resource") or "_filter" in finish_reason:
                        raise ProviderError(choice.get("error") or finish_reason)
        return False  # usage may follow the finish reason, so read on to the end

    def _read_envelope(self, event: dict[str, Any]) -> None:
        groq = event.get("x_groq") or {}
        if event.get("error") or groq.get("error") or event.get("object") == "error":
            raise ProviderError(groq.get("error") or event)
        self.usage = event.get("usage") or groq.get("usage") or self.usage

    def _read_delta(self, delta: dict[str, Any]) -> None:
        content = delta.get("content") or delta.get("refusal")
        if isinstance(content, list):
            for part in content:
                self.text.append(part.get("text") or "")
                self.reasoning += (thought.get("text") or "" for thought in part.get("thinking") or ())
        elif content:
            self.text.append(content)
        if thought := delta.get("reasoning_content") or delta.get("reasoning"):
            self.reasoning.append(thought)
            self.expects_reasoning_back = "reasoning_content" in delta
        for detail in delta.get("reasoning_details") or ():
            self._read_detail(detail)
        for fragment in delta.get("tool_calls") or ():
            self._read_fragment(fragment)

    def _read_detail(self, detail: dict[str, Any]) -> None:
        """A block of reasoning arrives a few words at a time, and must be sent back whole, with its signature."""
        last = self.reasoning_details[-1] if self.reasoning_details else {}
        text_field = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(detail.get("type", ""))
        if text_field and all(last.get(key) == detail.get(key) for key in ("type", "index")):
            joined = (last.get(text_field) or "") + (detail.get(text_field) or "")
            last |= {key: value for key, value in detail.items() if value} | {text_field: joined}
        else:
            self.reasoning_details.append(detail)

    def _read_fragment(self, fragment: dict[str, Any]) -> None:
        function, index = fragment.get("function") or {}, fragment.get("index")
        name, arguments = function.get("name") or "", function.get("arguments")
        call_id = "" if fragment.get("id") in (None, "null") else str(fragment["id"])
        if not isinstance(arguments, str):
            arguments = "" if arguments is None else json.dumps(arguments, ensure_ascii=False)
        candidates = [partial for partial in self.partial_calls if index is None or partial.index == index]
        partial = next(
            (partial for partial in reversed(candidates) if not call_id or partial.id in ("", call_id)), None
        )
        if partial is None and candidates and not name:
            partial = candidates[-1]  # a new call would have a name, so this is the last call under a new id
        if partial is None or partial.is_followed_by(name, call_id, arguments):
            self.partial_calls.append(partial := _PartialCall(index))
        partial.id, partial.name = partial.id or call_id, partial.name or name
        partial.arguments.append(arguments)
        partial.extra = fragment.get("extra_content") or partial.extra

    def reply(self) -> Reply:
        if not self.finish_reason:
            raise IncompleteStreamError
        partial_calls = [partial for partial in self.partial_calls if partial.name]
        reasoning, extras = "".join(self.reasoning), [partial.extra for partial in partial_calls]
        private = {
            "reasoning_content": self.expects_reasoning_back and reasoning,
            "reasoning_details": self.reasoning_details,
            "extra_content": any(extras) and extras,
        }
        cached = token_count(self.usage, "prompt_tokens_details", "cached_tokens") or token_count(
            self.usage, "prompt_cache_hit_tokens"
        )
        prompt = token_count(self.usage, "prompt_tokens")
        # Some services count reasoning in the total alone.
        output = max(token_count(self.usage, "completion_tokens"), token_count(self.usage, "total_tokens") - prompt)
        return Reply(
            "".join(self.text),
            [Call(partial.id, partial.name, "".join(partial.arguments)) for partial in partial_calls],
            reasoning,
            {key: value for key, value in private.items() if value} or None,
            Usage(prompt, output, cached, token_count(self.usage, "prompt_tokens_details", "cache_write_tokens")),
            truncated=self.finish_reason in ("length", "model_length"),
        )


def _mark_for_cache(messages: list[dict[str, Any]]) -> None:
    """Claude caches a prompt only up to a marked part: here the instructions, and the newest message."""
    for message in (*messages[:1], *messages[-1:]):
        if isinstance(content := message["content"], str):
            message["content"] = content = [{"type": "text", "text": content}]
        if content:
            content[0]["cache_control"] = {"type": "ephemeral"}
