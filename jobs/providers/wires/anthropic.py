"""Anthropic Messages.

A signed thinking block is tied to all that came before it. So each is stored with a digest of its prompt, and is
sent back only while the prompt up to that turn still has the same digest.
"""

import hashlib
from collections import defaultdict
from typing import Any, ClassVar

from jobs.providers import stream
from jobs.providers.base import Call, Reply, Request, Turn, Usage
from jobs.providers.errors import ProviderError
from jobs.providers.stream import IncompleteStreamError
from jobs.providers.wires import Wire, compatible_call_id, parse_arguments, to_base64, token_count, tool_definition
from webapp.core.providers import Endpoint

VERSION = "2023-06-01"  # the version that compatible services also support
MAX_TOKENS = 32_000  # the field is required, and thinking counts towards it
_FALLBACK_MAX_TOKENS = 4096
_CALL_ID = r"[A-Za-z0-9_-]{1,64}"
_CACHE = {"type": "ephemeral"}
_SIGNED_BLOCK_TYPES = ("thinking", "redacted_thinking")
_DELTA_FIELDS = {
    "text_delta": "text",
    "input_json_delta": "partial_json",
    "thinking_delta": "thinking",
    "signature_delta": "signature",
}


class Format(Wire):
    route = "/messages"
    models_route = "/models?limit=1000"
    optional: ClassVar = {
        "temperature": "temperature",
        "tool_choice": "tool.choice",
        "thinking": "signature|thinking.{0,3} block",
        "cache_control": "cache_control",
        "long_output": "max_tokens",
    }

    def __init__(self, endpoint: Endpoint, request: Request, refused: set[str]) -> None:
        super().__init__(endpoint, request, refused)
        self.blocks: dict[int, dict[str, Any]] = {}
        self.deltas: defaultdict[tuple[int, str], list[str]] = defaultdict(list)
        self.usage: dict[str, Any] = {}
        self.stop_reason: str | None = None
        self.prompt_digest = ""

    @staticmethod
    def headers(key: str) -> dict[str, str]:
        return {"anthropic-version": VERSION} | ({"x-api-key": key} if key else {})

    def body(self) -> dict[str, Any]:
        request, caching = self.request, {} if "cache_control" in self.refused else {"cache_control": _CACHE}
        body: dict[str, Any] = {"model": request.model}
        if request.system:  # a cache breakpoint here lets an agent's conversations share its tools and instructions
            body["system"] = [{"type": "text", "text": request.system, **caching}]
        if request.tools:
            body["tools"] = [tool_definition(tool, "input_schema") for tool in request.tools]
        body["messages"] = self._messages(body)
        if request.tools and request.force_tool:
            body["tool_choice"] = {"type": "tool", "name": request.force_tool}
        if request.temperature is not None:
            body["temperature"] = request.temperature
        limit = request.max_tokens or (_FALLBACK_MAX_TOKENS if "long_output" in self.refused else MAX_TOKENS)
        return body | caching | {"max_tokens": limit, "stream": True}

    def _messages(self, prefix: dict[str, Any]) -> list[dict[str, Any]]:
        digest = hashlib.sha256(stream.dump_json(prefix))
        messages: list[dict[str, Any]] = []
        for turn in self.request.turns:
            role, blocks = "assistant" if turn.role == "assistant" else "user", _blocks(turn)
            if not blocks:
                continue
            if turn.private and turn.private.get("after") == digest.hexdigest() and "thinking" not in self.refused:
                for position, block in turn.private["thinking"]:
                    blocks.insert(position, block)
            digest.update(stream.dump_json([role, blocks]))
            if messages and messages[-1]["role"] == role:
                messages[-1]["content"] += blocks
            else:
                messages.append({"role": role, "content": blocks})
        self.prompt_digest = digest.hexdigest()
        if messages and messages[-1]["role"] == "assistant":  # some models refuse to continue their own turn
            messages.append({"role": "user", "content": [{"type": "text", "text": "Go on."}]})
        return messages

    def read(self, events: list[Any]) -> bool:
        for event in events:
            match event.get("type"):
                case "content_block_delta" if name := _DELTA_FIELDS.get(event["delta"]["type"]):
                    deltas = self.text if name == "text" else self.deltas[event["index"], name]
                    deltas.append(event["delta"][name])
                case "content_block_start":
                    self.blocks[event["index"]] = event["content_block"]
                    self.text.append(event["content_block"].get("text") or "")
                case "message_start":
                    self.usage = event["message"].get("usage") or {}
                case "message_delta":
                    self.stop_reason = event["delta"].get("stop_reason")
                    self.usage |= {key: value for key, value in (event.get("usage") or {}).items() if value}
                case "message_stop":
                    return True
                case "error" | None if event.get("error"):
                    raise ProviderError(event)
        return False

    def reply(self) -> Reply:
        if not self.stop_reason:
            raise IncompleteStreamError
        for (index, name), deltas in self.deltas.items():
            self.blocks[index][name] = (self.blocks[index].get(name) or "") + "".join(deltas)
        blocks = list(self.blocks.values())
        calls = [
            Call(block["id"], block["name"], block.get("partial_json") or stream.dump_json(block["input"]).decode())
            for block in blocks
            if block["type"] == "tool_use" and self.stop_reason != "refusal"
        ]
        signed = [
            [position, block]
            for position, block in enumerate(blocks)
            if block["type"] in _SIGNED_BLOCK_TYPES and (block.get("signature") or block.get("data"))
        ]
        uncached, cached, cache_written = (
            token_count(self.usage, f"{part}input_tokens") for part in ("", "cache_read_", "cache_creation_")
        )
        text = "".join(self.text)
        return Reply(
            text or ("The model declined to answer this." if self.stop_reason == "refusal" else ""),
            calls,
            "\n\n".join(block["thinking"] for block in blocks if block.get("thinking")),
            {"after": self.prompt_digest, "thinking": signed} if signed else None,
            Usage(uncached + cached + cache_written, token_count(self.usage, "output_tokens"), cached, cache_written),
            truncated=self.stop_reason in ("max_tokens", "model_context_window_exceeded"),
        )


def _blocks(turn: Turn) -> list[dict[str, Any]]:
    if turn.role == "tool":
        result = {"tool_use_id": compatible_call_id(turn.call_id, _CALL_ID), "content": turn.text or "(no output)"}
        return [{"type": "tool_result", **result, "is_error": turn.failed}]
    blocks: list[dict[str, Any]] = [
        {"type": "image", "source": {"type": "base64", "media_type": image.media_type, "data": to_base64(image)}}
        for image in turn.images
    ]
    if turn.text.strip():
        blocks.append({"type": "text", "text": turn.text})
    for call in turn.calls:
        call_id = compatible_call_id(call.id, _CALL_ID)
        blocks.append({"type": "tool_use", "id": call_id, "name": call.name, "input": parse_arguments(call)})
    return blocks
