"""The types and helpers that every kind of notification channel uses."""

import base64
import contextlib
import hmac
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from email.message import EmailMessage
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import orjson

from webapp.infra import urls
from webapp.infra.text.i18n import _


@dataclass(frozen=True, slots=True)
class Target:
    """Where notices go. A kind uses the fields that it has an `Input` for."""

    type: str
    url: str = field(default="", repr=False)
    secret: str = field(default="", repr=False)
    to: str = ""
    sender: str = ""
    user: str = ""

    @property
    def site(self) -> str:
        return urls.origin(self.url)

    @property
    def masked_url(self) -> str:
        return urls.masked(self.url)


class Input(NamedTuple):
    name: str
    label: str
    hint: str = ""
    required: bool = True


class Notice(NamedTuple):
    id: str  # the same for every attempt
    text: str


class Post(NamedTuple):
    url: str
    json: dict[str, Any]
    headers: dict[str, str] | None = None


class Mail(NamedTuple):
    message: EmailMessage


class Fault(NamedTuple):
    """A service's reason for rejecting a notice."""

    text: str
    transient: bool = False
    wait: float = 0  # seconds that the service asks to wait before a retry


def validate_http_target(target: Target) -> Target:
    urls.require_http(target.url)
    return target


def json_bytes(text: str) -> int:
    return len(orjson.dumps(text))


def utf16_units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


@dataclass(frozen=True, slots=True)
class Kind:
    label: str
    guide: str  # where a person finds what the form asks for
    inputs: tuple[Input, ...]
    compose: Callable[[Target, Notice], Post | Mail]
    limit: int  # of one message, as `size` counts it
    size: Callable[[str], int] = json_bytes
    escape: Callable[[str], str] = str  # makes mentions and markup plain text
    fault: Callable[[str], Fault | None] = lambda body: None  # finds an error in a response body
    normalize: Callable[[Target], Target] = (
        validate_http_target  # the stored form of what someone typed; raises `Invalid`
    )


WEBHOOK_ADDRESS = Input("url", _("Webhook address"))


def parse_json_object(body: str) -> dict[str, Any]:
    """Parse a response body as a JSON object. Anything else gives an empty dict."""
    with contextlib.suppress(orjson.JSONDecodeError):
        if isinstance(found := orjson.loads(body), dict):
            return found
    return {}


def coded_fault(body: str, code: str, message: str, transient: tuple[int, ...]) -> Fault | None:
    """Read the error code of a service that always answers HTTP 200. Only code 0 means delivered."""
    answer = parse_json_object(body)
    if code not in answer:
        return Fault(body)
    if str(answer[code]) == "0":
        return None
    return Fault(f"{answer.get(message, '')} ({answer[code]})", str(answer[code]) in map(str, transient))


def neutralize_tags(text: str) -> str:
    """Neutralize `<at ...>` and `<@name>`, which some chats treat as mentions even in plain text and cannot escape."""
    return re.sub(r"<(?=[A-Za-z@/]|\s+at\b)", "＜", text)


def signature(key: bytes, message: bytes) -> str:
    return base64.b64encode(hmac.digest(key, message, "sha256")).decode()


def with_query(url: str, query: str) -> str:
    address = urlsplit(url)
    return address._replace(query="&".join(filter(None, (address.query, query)))).geturl()
