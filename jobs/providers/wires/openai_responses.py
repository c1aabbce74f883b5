"""OpenAI Responses.

OpenAI's newer models need it for tools. Nothing is stored at the provider.
"""

from typing import Any, ClassVar

from jobs.providers.base import Call, Reply, Request, Turn, Usage
from jobs.providers.errors import ProviderError
from jobs.providers.stream import IncompleteStreamError
from jobs.providers.wires import Wire, compatible_call_id, data_url, sendable_arguments, token_count, tool_definition
from webapp.core.providers import Endpoint

_CALL_ID = r"[A-Za-z0-9_-]{1,64}"
_MIN_OUTPUT_TOKENS = 16


class Format(Wire):
    route = "/responses"
    optional: ClassVar = {
        "temperature": "temperature",
        "tool_choice": "tool.choice",
        "thinking": "invalid_encrypted_content|item .{0,80}reasoning",
        "include": "encrypted.content",
        "reasoning": r"reasoning\.summary|reasoning summar|parameter: .{1,2}reasoning",
    }

    def __init__(self, endpoint: Endpoint, request: Request, refused: set[str]) -> None:
        super().__init__(endpoint, request, refused)
        self.items: list[dict[str, Any]] = []
        self.response: dict[str, Any] | None = None

    def body(self) -> dict[str, Any]:
        request = self.request
        body = {
            "model": request.model,
            "input": [item for turn in request.turns for item in self._items(turn)],
            "stream": True,
            "store": False,
            "include": ["reasoning.encrypted_content"],
            "reasoning": {"summary": "auto"},
        }
        if request.system:
            body["instructions"] = request.system
        if request.tools:
            body["tools"] = [{"type": "function", **tool_definition(tool), "strict": False} for tool in request.tools]
            if request.force_tool:
                body["tool_choice"] = {"type": "function", "name": request.force_tool}
        if request.temperature is not None:
            body["temperature"] = request.temperature
        if request.max_tokens:
            body["max_output_tokens"] = max(request.max_tokens, _MIN_OUTPUT_TOKENS)
        return body

    def _items(self, turn: Turn) -> list[dict[str, Any]]:
        if turn.role == "tool":
            call_id = compatible_call_id(turn.call_id, _CALL_ID)
            return [{"type": "function_call_output", "call_id": call_id, "output": turn.text}]
        if turn.role == "user":
            images = [{"type": "input_image", "image_url": data_url(image), "detail": "auto"} for image in turn.images]
            return [{"role": "user", "content": [{"type": "input_text", "text": turn.text}, *images]}]
        private = turn.private or {}
        items: list[dict[str, Any]] = []
        if turn.text:
            phase = {"phase": private["phase"]} if private.get("phase") else {}
            items.append({"role": "assistant", "content": turn.text, **phase})
        for call in turn.calls:
            function = {"name": call.name, "arguments": sendable_arguments(call)}
            items.append({"type": "function_call", "call_id": compatible_call_id(call.id, _CALL_ID), **function})
        # A reasoning item must be followed by its output, and only the model that wrote it can decrypt it.
        if items and private.get("model") == self.request.model and "thinking" not in self.refused:
            return private.get("reasoning", []) + items
        return items

    def read(self, events: list[Any]) -> bool:
        for event in events:
            match event.get("type"):
                case "response.output_text.delta" | "response.refusal.delta":
                    self.text.append(event["delta"])
                case "response.output_item.done":
                    self.items.append(event["item"])
                case "response.completed" | "response.incomplete":
                    self.response = event["response"]
                case "response.failed":
                    raise ProviderError(event["response"].get("error"))
                case "error" | None if event.get("error") or event.get("message"):
                    raise ProviderError(event)
        return self.response is not None

    def reply(self) -> Reply:
        if self.response is None:
            raise IncompleteStreamError
        if (self.response.get("incomplete_details") or {}).get("reason") == "content_filter":
            raise ProviderError("content_filter")
        items, usage = self.items or self.response.get("output") or [], self.response.get("usage")
        messages, thoughts, calls = (
            [item for item in items if item["type"] == kind] for kind in ("message", "reasoning", "function_call")
        )
        message_texts = (
            "".join(part.get("text") or part.get("refusal") or "" for part in m["content"]) for m in messages
        )
        signed = [
            {key: thought[key] for key in ("type", "id", "summary", "encrypted_content")}
            for thought in thoughts
            if thought.get("encrypted_content")
        ]
        phase = messages[-1].get("phase") if messages else None
        return Reply(
            "\n\n".join(message_texts) or "".join(self.text),
            [Call(call.get("call_id") or "", call["name"], call.get("arguments") or "") for call in calls],
            "\n\n".join(part["text"] for t in thoughts for part in t.get("summary") or t.get("content") or ()),
            {"model": self.request.model, "reasoning": signed, "phase": phase} if signed or phase else None,
            Usage(
                token_count(usage, "input_tokens"),
                token_count(usage, "output_tokens"),
                token_count(usage, "input_tokens_details", "cached_tokens"),
                token_count(usage, "input_tokens_details", "cache_write_tokens"),
            ),
            truncated=self.response.get("status") == "incomplete",
        )
