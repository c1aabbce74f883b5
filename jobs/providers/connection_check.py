"""The “Test connection” job: lists a provider's models, and sends one of them a short request."""

import re
import time
from typing import Any

from jobs.providers import client, errors, stream, transport
from jobs.providers.base import ModelError, Request, ToolSpec, Turn
from jobs.registry import job
from webapp.core import providers
from webapp.core.providers import Endpoint
from webapp.infra.errors import Invalid, Upstream
from webapp.infra.text.i18n import _

LIST_SECONDS = 10
ANSWER_SECONDS = 35
MAX_MODELS = 2000
_NOT_FOR_CHAT = re.compile(r"(?i)embed|rerank|whisper|tts|audio|realtime|transcri|moderation|dall-e|image|imagen|veo")
# Agents need tools, so a model that refuses them should fail now.
_PROBE_TOOL = ToolSpec("current_time", "The date and time now.", {"type": "object", "properties": {}})


@job("providers.check")
def check(fields: list[Any]) -> dict[str, Any]:
    """`fields` go to `providers.endpoint_from_fields`. Without a default model, a chat model is picked."""
    endpoint = providers.endpoint_from_fields(*fields)
    try:
        try:
            models = list_models(endpoint)
        except ModelError:
            if not (endpoint.default_model or endpoint.preset.models):
                raise
            models = []  # not every service can list its models
        model = endpoint.default_model or _pick_model(endpoint, models)
        request = Request(model, "", [Turn("user", "Reply with the word OK.")], [_PROBE_TOOL], max_tokens=32)
        client.complete(endpoint, request, lambda _text: None, ANSWER_SECONDS)
    except ModelError as error:
        raise Upstream(error.message, field=error.field) from None
    return {"model": model, "models": models}


def list_models(endpoint: Endpoint) -> list[str]:
    route = client.wire_class(endpoint.kind).models_route
    with errors.as_model_error(endpoint), client.open_response(endpoint, route, None, LIST_SECONDS) as response:
        content = b"".join(transport.read_chunks(response, time.monotonic() + LIST_SECONDS, stream.MAX_EVENT_BYTES))
        try:
            listing = stream.parse_json(content)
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
