"""The “Test connection” job: lists a provider's models, and sends one of them a short request."""

import contextlib
import dataclasses
import re
import time
from typing import Any

from jobs.providers import client, errors, stream, transport
from jobs.providers.base import ModelError, Request, ToolSpec, Turn
from jobs.registry import job
from webapp.core import providers
from webapp.core.providers import Endpoint
from webapp.infra.errors import Invalid, Upstream
from webapp.infra.text import i18n
from webapp.infra.text.i18n import _

LIST_SECONDS = 10
ANSWER_SECONDS = 35
MAX_MODELS = 2000
_NOT_FOR_CHAT = re.compile(r"(?i)embed|rerank|whisper|tts|audio|realtime|transcri|moderation|dall-e|image|imagen|veo")
# Agents need tools, so a model that refuses them should fail now.
_PROBE_TOOL = ToolSpec("current_time", "The date and time now.", {"type": "object", "properties": {}})


@job("providers.check")
def check(fields: list[Any]) -> dict[str, Any]:
    """`fields` go to `providers.endpoint_from_fields`. Without a default model, a chat model is picked.

    If the model fails, the answer has a `failure` beside the list, from which the person can then pick another.
    """
    endpoint = dataclasses.replace(providers.endpoint_from_fields(*fields), is_on_trial=True)
    models = _list_if_possible(endpoint)
    model = endpoint.default_model or _pick_model(endpoint, models)
    request = Request(model, "", [Turn("user", "Reply with the word OK.")], [_PROBE_TOOL], max_tokens=32)
    try:
        client.complete(endpoint, request, lambda _text: None, ANSWER_SECONDS)
    except ModelError as error:
        return {"models": models, "failure": i18n.pack(error.message), "field": error.field}
    return {"model": model, "models": models, "window": _window_in_use(endpoint, model)}


def _list_if_possible(endpoint: Endpoint) -> list[str]:
    """Not every service can list its models, which matters only if there is no other way to pick one."""
    try:
        return list_models(endpoint)
    except ModelError as error:
        if endpoint.default_model or endpoint.preset.models:
            return []
        if error.retry or error.field:
            raise Upstream(error.message, field=error.field) from None
    message = _("This address gave no list of models. If it is the right one, enter a model's name here.")
    raise Invalid(message, field="default_model")


def _window_in_use(endpoint: Endpoint, model: str) -> int | None:
    """Ollama sizes its window by the machine's memory, and drops what does not fit without an error."""
    if endpoint.preset.name != "ollama":
        return None
    server = dataclasses.replace(endpoint, base_url=endpoint.base_url.removesuffix("/v1"))
    with contextlib.suppress(ModelError, ValueError, StopIteration, *client.SHAPE_ERRORS):
        loaded = _get_json(server, "/api/ps")["models"]
        return int(next(each["context_length"] for each in loaded if each["name"] in (model, f"{model}:latest")))
    return None


def _get_json(endpoint: Endpoint, route: str) -> Any:
    with errors.as_model_error(endpoint), client.open_response(endpoint, route, None, LIST_SECONDS) as response:
        chunks = transport.read_chunks(response, time.monotonic() + LIST_SECONDS, stream.MAX_EVENT_BYTES)
        return stream.parse_json(b"".join(chunks))


def list_models(endpoint: Endpoint) -> list[str]:
    with errors.as_model_error(endpoint):
        try:
            listing = _get_json(endpoint, client.wire_class(endpoint.kind).models_route)
            entries = listing if isinstance(listing, list) else listing["data"] or []
            names = [stream.sanitize(entry["id"].removeprefix(endpoint.preset.model_prefix)) for entry in entries]
        except (ValueError, *client.SHAPE_ERRORS):
            raise errors.MalformedResponseError from None
    return [name for name in dict.fromkeys(names) if not _NOT_FOR_CHAT.search(name)][:MAX_MODELS]


def _pick_model(endpoint: Endpoint, listed: list[str]) -> str:
    preset_models = endpoint.preset.models
    if candidates := [name for name in preset_models if name in listed] or listed or preset_models:
        return candidates[0]
    message = _("“%(name)s” has no models yet. Install one there, or enter a model's name.", name=endpoint.name)
    raise Invalid(message)
