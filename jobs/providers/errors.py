"""Translates the failures of a model call into a `ModelError` that names the provider and the fix."""

import contextlib
import re
from collections.abc import Iterator, Mapping
from typing import Any

from urllib3 import exceptions

from jobs.net import retry_after
from jobs.providers import stream
from jobs.providers.base import ModelError
from jobs.providers.stream import IncompleteStreamError
from jobs.providers.transport import DeadlineExceededError, ResponseTooLargeError
from webapp.core.providers import Endpoint
from webapp.infra.crypto import MASK
from webapp.infra.text import masking, texts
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
    "|enforced_spend_limit_reached|credit balance is too low|arrearage|exceeded_current_quota_error"
    "|reached your specified (workspace )?api usage limits"
)
_PER_MINUTE_QUOTA = "#token-limit"  # Qwen reports it as insufficient_quota
_PER_MINUTE_WAIT = 20
_BLOCKED = re.compile("misalignment_policy_violation|invalid_prompt|bio_policy|content_filter")
_WAIT_IN_BODY = re.compile(r"(?:retry in |retrydelay': ')(\d{1,6}(?:\.\d+)?)s")  # Gemini sends no Retry-After
_BAD_KEY = re.compile("invalid_api_key|api_key_invalid|authentication_error|api key not valid|pass a valid api key")
_NO_TOOLS = re.compile("does not support tools|enable-auto-tool-choice|support tool use|requires --jinja")


class ProviderError(Exception):
    """An error that the provider sent, in place of a stream or inside one."""

    def __init__(self, body: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> None:
        self.status, self.headers = status, headers or {}
        self.detail = _extract_detail(body)
        self.body_text = str(body).lower()

    @property
    def is_bad_request(self) -> bool:
        return self.status in (400, 404, 422) and not _OVERFLOW.search(self.body_text)


class MalformedResponseError(Exception):
    """The server responded, but not in the format of a model API."""


@contextlib.contextmanager
def as_model_error(endpoint: Endpoint, model: str = "") -> Iterator[None]:
    try:
        yield
    except ProviderError as error:
        raise _from_provider_error(error, endpoint, model) from None
    except (
        exceptions.HTTPError,
        IncompleteStreamError,
        MalformedResponseError,
        DeadlineExceededError,
        ResponseTooLargeError,
        RecursionError,
    ) as error:
        raise _from_transport_error(error, endpoint) from None


def _extract_detail(body: Any) -> str:
    if isinstance(body, list) and body:
        return _extract_detail(body[0])
    if not isinstance(body, dict):
        return "" if body is None or str(body).lstrip().startswith("<") else str(body)
    metadata = body.get("metadata")
    upstream = metadata.get("raw") if isinstance(metadata, dict) else None
    message = body.get("message") if not isinstance(body.get("error"), dict) else None
    return _extract_detail(
        upstream or message or body.get("error") or body.get("detail") or body.get("msg") or str(body)
    )


def _redact_key(text: str, key: str) -> str:
    text = masking.mask_echo(text, [key], MASK)
    text = re.sub(r"\bsk-[\w*-]{8,}", MASK, text)
    return stream.sanitize(texts.one_line(text)[:_DETAIL_LIMIT])


def _from_provider_error(error: ProviderError, endpoint: Endpoint, model: str) -> ModelError:
    status, body_text = error.status, error.body_text
    is_transient = status in (200, 408, 409, 429) or status >= 500 or "tool_use_failed" in body_text
    overflow = status == 413 or bool(_OVERFLOW.search(body_text))
    name = endpoint.name
    advice: str
    wait = retry_after.parse_seconds(error.headers)
    if wait is None and (named := _WAIT_IN_BODY.search(body_text)):
        wait = float(named[1])
    if bad_key := status == 401 or _BAD_KEY.search(body_text):
        is_transient, advice = False, _with_place(_("“%(name)s” did not accept the API key.", name=name), endpoint)
    elif _BLOCKED.search(body_text):
        message = _("“%(name)s” blocked this request under its usage policy.", name=name)
        detail = _redact_key(error.detail, endpoint.api_key)
        return ModelError(_("%(advice)s (%(detail)s)", advice=message, detail=detail), blocked=True)
    elif _PER_MINUTE_QUOTA in body_text:
        advice = _("“%(name)s” is getting too many requests from this account. Try again in a while.", name=name)
        is_transient, wait = True, wait or _PER_MINUTE_WAIT
    elif status == 402 or _NO_CREDIT.search(body_text):
        advice = _("The account at “%(name)s” is out of credit. Top it up on the provider's site.", name=name)
        is_transient = False
    elif overflow:
        advice = _(
            "This conversation is too long for the model at “%(name)s”. Start a new one, or pick a larger model.",
            name=name,
        )
        is_transient = False
    elif status == 429:
        advice = _("“%(name)s” is getting too many requests from this account. Try again in a while.", name=name)
    elif _NO_TOOLS.search(body_text):
        advice = _("The model %(model)s at “%(name)s” cannot use tools. Pick another model.", name=name, model=model)
        is_transient = False
    elif is_transient:
        advice = _("“%(name)s” had a problem of its own. Try again in a while.", name=name)
    elif "/v1/responses" in body_text and endpoint.kind == "openai":
        advice = _with_place(
            _("This model needs “%(name)s” to use the API format OpenAI Responses.", name=name), endpoint
        )
    elif status == 403:
        advice = _("“%(name)s” refused access. Check that this key may use this model from your region.", name=name)
    elif (
        model and "model" in body_text and (status == 404 or re.search("not exist|not found|invalid model", body_text))
    ):
        advice = _("“%(name)s” has no model %(model)s. Pick one that it lists.", name=name, model=model)
    elif status in (404, 405) or status < 400:
        advice = _wrong_address_message(endpoint)
    else:
        advice = _("“%(name)s” refused the request. Check the agent's model and its settings.", name=name)
    detail = _redact_key(f"HTTP {status} {error.detail}" if status != 200 else error.detail, endpoint.api_key)
    return ModelError(
        _("%(advice)s (%(detail)s)", advice=advice, detail=detail),
        retry={"true": True, "false": False}.get(error.headers.get("x-should-retry", ""), is_transient),
        retry_after=wait,
        overflow=overflow,
        field="api_key" if bad_key else None,
    )


def _with_place(advice: str, endpoint: Endpoint) -> str:
    """Says where to mend a setting, unless the person has its form in front of them."""
    return advice if endpoint.is_on_trial else _("%(advice)s Check it on the Providers page.", advice=advice)


def _wrong_address_message(endpoint: Endpoint) -> str:
    return _with_place(_("No model service answered at the address of “%(name)s”.", name=endpoint.name), endpoint)


def _from_transport_error(error: Exception, endpoint: Endpoint) -> ModelError:
    name = endpoint.name
    match error:
        case MalformedResponseError() | RecursionError():
            return ModelError(_wrong_address_message(endpoint))
        case ResponseTooLargeError():
            return ModelError(_("“%(name)s” sent a reply that is too large. Ask for less at a time.", name=name))
        case DeadlineExceededError() | exceptions.ReadTimeoutError():
            message = _("“%(name)s” took too long to answer. Try again, or pick a faster model.", name=name)
            return ModelError(message, retry=not isinstance(error, DeadlineExceededError))
        case exceptions.SSLError():
            message = _(
                "No secure connection to “%(name)s” could be made. Check its certificate, "
                "and whether its address should start with http://.",
                name=name,
            )
        case IncompleteStreamError() | exceptions.ProtocolError():
            message = _("The connection to “%(name)s” broke before the answer was complete. Try again.", name=name)
        case _:
            values = {"name": name, "address": endpoint.base_url.split("/")[2]}
            message = _("“%(name)s” cannot be reached at %(address)s. It may be down, or the address wrong.", **values)
            return ModelError(_with_place(message, endpoint), retry=True)
    return ModelError(message, retry=True)
