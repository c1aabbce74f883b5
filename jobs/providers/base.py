"""Provider-neutral types for a model request and its reply."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from webapp.infra.errors import Upstream

OnText = Callable[[str], None]


@dataclass(slots=True)
class ToolSpec:
    name: str
    description: str
    parameters: dict[str, Any]


@dataclass(slots=True)
class Call:
    id: str
    name: str
    arguments: str  # as the model wrote them: "{}" when empty, but not always valid JSON


@dataclass(slots=True)
class Image:
    media_type: str
    content: bytes


@dataclass(slots=True)
class Turn:
    role: Literal["user", "assistant", "tool"]
    text: str = ""
    calls: list[Call] = field(default_factory=list)  # assistant
    private: dict[str, Any] | None = None  # assistant: `Reply.private`, given only to the provider that made it
    call_id: str = ""  # tool
    failed: bool = False  # tool
    images: list[Image] = field(default_factory=list)  # user


@dataclass(slots=True)
class Request:
    model: str
    system: str
    turns: list[Turn]
    tools: list[ToolSpec] = field(default_factory=list)
    force_tool: str | None = None  # only a hint: not every provider or model honours it
    temperature: float | None = None
    max_tokens: int | None = None


@dataclass(slots=True)
class Usage:
    input: int = 0  # all prompt tokens, including cached ones
    output: int = 0
    cached: int = 0
    written: int = 0  # those that went into the cache, which costs more than plain input


@dataclass(slots=True)
class Reply:
    text: str = ""
    calls: list[Call] = field(default_factory=list)
    reasoning: str = ""
    private: dict[str, Any] | None = None  # JSON to send back to this provider later, such as signed reasoning
    usage: Usage = field(default_factory=Usage)
    truncated: bool = False  # the model stopped at the output limit


class ModelError(Upstream):
    """A failed model call. Its message names the provider and the fix, and never contains the API key."""

    def __init__(
        self,
        message: str,
        *,
        retry: bool = False,
        retry_after: float | None = None,
        overflow: bool = False,
        blocked: bool = False,
        field: str | None = None,
    ) -> None:
        super().__init__(message, field=field)
        self.retry, self.retry_after, self.overflow = retry, retry_after, overflow
        self.blocked = blocked  # by the provider's usage policy, so no other model may be tried either
