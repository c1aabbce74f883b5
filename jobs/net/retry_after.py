"""How long a service asks its caller to wait."""

import contextlib
import email.utils
import math
import time
from collections.abc import Mapping


def parse_seconds(headers: Mapping[str, str]) -> float | None:
    """`headers` must be case-insensitive. OpenAI and Anthropic send retry-after-ms besides the standard header."""
    parsers = (
        lambda: float(headers["retry-after-ms"]) / 1000,
        lambda: float(headers["retry-after"]),
        lambda: email.utils.parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time(),
    )
    for parse in parsers:
        with contextlib.suppress(KeyError, ValueError, OverflowError):
            if math.isfinite(wait := parse()):
                return max(wait, 0)
    return None
