"""What a kind of channel is made of."""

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
    """What a service said when it did not take a notice."""

    text: str
    transient: bool = False
    wait: float = 0  # seconds that it asks for


def web_target(target: Target) -> Target:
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
    fault: Callable[[str], Fault | None] = lambda body: None  # reads the body of an answer
    normalize: Callable[[Target], Target] = web_target  # the stored form of what someone typed; raises `Invalid`


WEBHOOK_ADDRESS = Input("url", _("Webhook address"))


def fields_of(body: str) -> dict[str, Any]:
    """The fields of an answer, or none if it is no JSON object."""
    with contextlib.suppress(orjson.JSONDecodeError):
        if isinstance(found := orjson.loads(body), dict):
            return found
    return {}


def coded_fault(body: str, code: str, message: str, transient: tuple[int, ...]) -> Fault | None:
    """For services that answer 200 to everything. Only a code of 0 is a delivery."""
    answer = fields_of(body)
    if code not in answer:
        return Fault(body)
    if str(answer[code]) == "0":
        return None
    return Fault(f"{answer.get(message, '')} ({answer[code]})", str(answer[code]) in map(str, transient))


def without_tags(text: str) -> str:
    """Some chats obey `<at ...>` and `<@name>` even in plain text, and have no escape for them."""
    return re.sub(r"<(?=[A-Za-z@/]|\s+at\b)", "＜", text)


def signature(key: bytes, message: bytes) -> str:
    return base64.b64encode(hmac.digest(key, message, "sha256")).decode()


def with_query(url: str, query: str) -> str:
    address = urlsplit(url)
    return address._replace(query="&".join(filter(None, (address.query, query)))).geturl()
