"""Any address that takes JSON. With a secret, requests are signed as Standard Webhooks describes."""

import base64
import secrets

import orjson

from webapp.core.notify import base
from webapp.infra import clock
from webapp.infra.errors import Invalid
from webapp.infra.text.i18n import _

_BASE64_SECRET_PREFIX = "whsec_"


def new_secret() -> str:
    return _BASE64_SECRET_PREFIX + base64.b64encode(secrets.token_bytes(24)).decode()


def for_libraries(secret: str) -> str:
    """The same key as Standard Webhooks libraries take it: they decode every secret from base64."""
    return _BASE64_SECRET_PREFIX + base64.b64encode(_signing_key(secret)).decode()


def sign(secret: str, notice_id: str, timestamp: int, body: bytes) -> str:
    return "v1," + base.signature(_signing_key(secret), f"{notice_id}.{timestamp}.".encode() + body)


def compose(target: base.Target, notice: base.Notice) -> base.Post:
    body, timestamp = {"content": notice.text}, clock.now() // clock.SECOND
    headers = {"webhook-id": notice.id, "webhook-timestamp": str(timestamp)}
    if target.secret:
        headers["webhook-signature"] = sign(target.secret, notice.id, timestamp, orjson.dumps(body))
    return base.Post(target.url, body, headers)


def fault(body: str) -> base.Fault | None:
    answer = base.parse_json_object(body)
    failed = answer.get("ok") is False or answer.get("success") is False or str(answer.get("errcode") or 0) != "0"
    return base.Fault(body) if failed else None


def normalize(target: base.Target) -> base.Target:
    _signing_key(target.secret)
    return base.validate_http_target(target)


def _signing_key(secret: str) -> bytes:
    try:
        return (
            base64.b64decode(secret.removeprefix(_BASE64_SECRET_PREFIX) + "==")
            if secret.startswith(_BASE64_SECRET_PREFIX)
            else secret.encode()
        )
    except ValueError:
        raise Invalid(_("A secret that starts with whsec_ must go on in base64."), field="secret") from None


KIND = base.Kind(
    label=_("Webhook"),
    guide=_("Crewhall posts each notice to this address as JSON, with the text in the field “content”."),
    inputs=(
        base.WEBHOOK_ADDRESS,
        base.Input(
            "secret",
            _("Signing secret"),
            _("Lets the receiver check that a notice is yours. Leave it empty, and one is made for you."),
            required=False,
        ),
    ),
    compose=compose,
    limit=256_000,
    fault=fault,
    normalize=normalize,
)
