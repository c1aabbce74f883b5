"""The Idempotency-Key header, with which a client can safely send a request again."""

from flask import request

from webapp.actions.base import Action
from webapp.infra.errors import Invalid
from webapp.infra.text.i18n import _

HEADER = "Idempotency-Key"
MAX_LENGTH = 255


def idempotency_key() -> str | None:
    if len(key := request.headers.get(HEADER, "")) > MAX_LENGTH:
        raise Invalid(_("Idempotency-Key: use at most %(limit)s characters.", limit=MAX_LENGTH))
    return key or None


def arguments_for(action: Action) -> dict[str, str | None]:
    return {"idempotency_key": idempotency_key()} if action.takes_idempotency_key else {}
