"""Wire formats. A module here is named after its kind, and defines a subclass of `Wire` called `Format`.

The first line of its docstring is the kind's title on the Providers page.
"""

import base64
import hashlib
import re
from abc import ABC, abstractmethod
from typing import Any, ClassVar

from jobs.providers import stream
from jobs.providers.base import Call, Image, Reply, Request, ToolSpec
from webapp.core.providers import Endpoint


class Wire(ABC):
    """Builds the request body of one call, and parses the stream that comes back."""

    route: ClassVar[str]
    models_route: ClassVar[str] = "/models"
    # Optional features, each with a pattern that matches a provider's error refusing it. The client drops a refused
    # top-level field of the body; for any other feature, `body` must check `self.refused`.
    optional: ClassVar[dict[str, str]]

    def __init__(self, endpoint: Endpoint, request: Request, refused: set[str]) -> None:
        self.endpoint, self.request, self.refused = endpoint, request, refused
        self.text: list[str] = []  # the answer so far

    @staticmethod
    def headers(key: str) -> dict[str, str]:
        return {"Authorization": f"Bearer {key}"} if key else {}

    @abstractmethod
    def body(self) -> dict[str, Any]: ...

    @abstractmethod
    def read(self, events: list[Any]) -> bool:
        """Consume events, and return whether the stream has ended. Raises `ProviderError` for an error event."""

    @abstractmethod
    def reply(self) -> Reply:
        """The whole reply. Raises `IncompleteStreamError` if it is not complete."""


def tool_definition(tool: ToolSpec, schema_field: str = "parameters") -> dict[str, Any]:
    return {"name": tool.name, "description": tool.description, schema_field: tool.parameters}


def to_base64(image: Image) -> str:
    return base64.b64encode(image.content).decode()


def data_url(image: Image) -> str:
    return f"data:{image.media_type};base64,{to_base64(image)}"


def parse_arguments(call: Call) -> dict[str, Any]:
    """Providers refuse a history with arguments that are not a JSON object, so those are sent as `{}`."""
    try:
        value = stream.parse_arguments(call.arguments)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def sendable_arguments(call: Call) -> str:
    return call.arguments if parse_arguments(call) else "{}"


def compatible_call_id(call_id: str, pattern: str) -> str:
    """Hash an id that does not match this provider's pattern. Every provider accepts nine letters or digits."""
    if not pattern or re.fullmatch(pattern, call_id):
        return call_id
    return hashlib.sha256(call_id.encode()).hexdigest()[:9]


def token_count(usage: Any, *path: str) -> int:
    """A number of tokens, or 0 where it is missing or implausible."""
    for key in path:
        usage = usage.get(key) if isinstance(usage, dict) else None
    return int(usage) if isinstance(usage, int | float) and 0 <= usage < 1e9 else 0
