"""JSON whose whole numbers keep every digit. orjson reads one of more than 64 bits as a float, and cannot write it."""

import json
from typing import Any

import orjson


def loads(text: str | bytes) -> Any:
    """Raises ValueError."""
    orjson.loads(text)  # it refuses NaN, lone surrogates and deep nesting, which the standard parser lets through
    return json.loads(text)


def dumps(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
