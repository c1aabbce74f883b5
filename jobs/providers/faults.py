"""What went wrong with a call, in words that name the provider and the fix."""

import contextlib
import re
from collections.abc import Iterator, Mapping
from typing import Any

from urllib3 import exceptions

from jobs.net import retry_after
from jobs.providers import stream
from jobs.providers.base import ModelError
from jobs.providers.stream import Cut
from jobs.providers.transport import OutOfTime, TooBig
from webapp.core.providers import Endpoint
from webapp.infra.crypto import MASK
from webapp.infra.text import texts
from webapp.infra.text.i18n import _

_DETAIL_LIMIT = 400
_OVERFLOW = re.compile(
    "context_length_exceeded|exceeds the context window|maximum context length|prompt is too long"
    "|input token count.{0,40}exceeds the maximum|reduce the length of the messages|too large for model with"
    "|exceeded model token limit|range of input length should be|exceed_context_size_error"
    "|exceeds the available context size|exceed context limit"
)
_NO_CREDIT = re.compile(
    "insufficient_quota|credit_balance_exhausted|_spend_limit_exceeded|organization_usage_limit_exceeded"
    "|enforced_spend_limit_reached|credit balance is too low"
)
_BAD_KEY = re.compile("invalid_api_key|api_key_invalid|authentication_error|api key not valid|pass a valid api key")
_NO_TOOLS = re.compile("does not support tools|enable-auto-tool-choice|support tool use|requires --jinja")


class Refused(Exception):
    """An error that the provider sent, in place of a stream or inside one."""

    def __init__(self, body: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> None:
        self.status, self.headers = status, headers or {}
        self.detail = _detail(body)
        self.clues = str(body).lower()

    @property
    def blames_request(self) -> bool:
        return self.status in (400, 404, 422) and not _OVERFLOW.search(self.clues)


class Garbled(Exception):
    """The address answered, but not as a model does."""


@contextlib.contextmanager
def explained(endpoint: Endpoint, model: str = "") -> Iterator[None]:
    try:
        yield
    except Refused as refusal:
        raise _refusal(refusal, endpoint, model) from None
    except (exceptions.HTTPError, Cut, Garbled, OutOfTime, TooBig, RecursionError) as error:
        raise _mishap(error, endpoint) from None


def _detail(body: Any) -> str:
    if isinstance(body, list) and body:
        return _detail(body[0])
    if not isinstance(body, dict):
        return "" if body is None or str(body).lstrip().startswith("<") else str(body)
    metadata = body.get("metadata")
    upstream = metadata.get("raw") if isinstance(metadata, dict) else None
    said = body.get("message") if not isinstance(body.get("error"), dict) else None
    return _detail(upstream or said or body.get("error") or body.get("detail") or body.get("msg") or str(body))


def _without_key(text: str, key: str) -> str:
    if key:
        # A word such as "none" often stands in for a key, and must not be cut out of other words.
        text = re.sub(re.escape(key) if len(key) > 7 else rf"(?<!\w){re.escape(key)}(?!\w)", MASK, text)
    text = re.sub(r"\bsk-[\w*-]{8,}", MASK, text)
    return stream.clean(texts.one_line(text)[:_DETAIL_LIMIT])


def _refusal(refusal: Refused, endpoint: Endpoint, model: str) -> ModelError:
    status, clues = refusal.status, refusal.clues
    passing = status in (200, 408, 409, 429) or status >= 500 or "tool_use_failed" in clues
    overflow = status == 413 or bool(_OVERFLOW.search(clues))
    name = endpoint.name
    advice: str
    if bad_key := status == 401 or _BAD_KEY.search(clues):
        passing, advice = False, _("“%(name)s” did not accept the API key. Check it on the Providers page.", name=name)
    elif status == 402 or _NO_CREDIT.search(clues):
        advice = _("The account at “%(name)s” is out of credit. Top it up on the provider's site.", name=name)
        passing = False
    elif overflow:
        advice = _(
            "This conversation is too long for the model at “%(name)s”. Start a new one, or pick a larger model.",
            name=name,
        )
        passing = False
    elif status == 429:
        advice = _("“%(name)s” is getting too many requests from this account. Try again in a while.", name=name)
    elif _NO_TOOLS.search(clues):
        advice = _("The model %(model)s at “%(name)s” cannot use tools. Pick another model.", name=name, model=model)
        passing = False
    elif passing:
        advice = _("“%(name)s” had a problem of its own. Try again in a while.", name=name)
    elif "/v1/responses" in clues and endpoint.kind == "openai":
        advice = _(
            "This model needs another API. On the Providers page, set “%(name)s” to OpenAI Responses.", name=name
        )
    elif status == 403:
        advice = _("“%(name)s” refused access. Check that this key may use this model from your region.", name=name)
    elif model and "model" in clues and (status == 404 or re.search("not exist|not found|invalid model", clues)):
        advice = _("“%(name)s” has no model %(model)s. Pick one that it lists.", name=name, model=model)
    elif status in (404, 405) or status < 400:
        advice = _wrong_address(name)
    else:
        advice = _("“%(name)s” refused the request. Check the agent's model and its settings.", name=name)
    detail = _without_key(f"HTTP {status} {refusal.detail}" if status != 200 else refusal.detail, endpoint.api_key)
    return ModelError(
        _("%(advice)s (%(detail)s)", advice=advice, detail=detail),
        retry={"true": True, "false": False}.get(refusal.headers.get("x-should-retry", ""), passing),
        retry_after=retry_after.seconds(refusal.headers),
        overflow=overflow,
        field="api_key" if bad_key else None,
    )


def _wrong_address(name: str) -> str:
    return _("No model service answered at the address of “%(name)s”. Check it on the Providers page.", name=name)


def _mishap(error: Exception, endpoint: Endpoint) -> ModelError:
    name = endpoint.name
    match error:
        case Garbled() | RecursionError():
            return ModelError(_wrong_address(name))
        case TooBig():
            return ModelError(_("“%(name)s” sent a reply that is too large. Ask for less at a time.", name=name))
        case OutOfTime() | exceptions.ReadTimeoutError():
            message = _("“%(name)s” took too long to answer. Try again, or pick a faster model.", name=name)
            return ModelError(message, retry=not isinstance(error, OutOfTime))
        case exceptions.SSLError():
            message = _(
                "No secure connection to “%(name)s” could be made. Check its certificate, "
                "and whether its address should start with http://.",
                name=name,
            )
        case Cut() | exceptions.ProtocolError():
            message = _("The connection to “%(name)s” broke before the answer was complete. Try again.", name=name)
        case _:
            message = _(
                "“%(name)s” cannot be reached at %(address)s. Check the address on the Providers page, "
                "and that the service is running.",
                name=name,
                address=endpoint.base_url.split("/")[2],
            )
    return ModelError(message, retry=True)
