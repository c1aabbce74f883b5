"""The search service that an administrator chooses for the web_search tool."""

from typing import Literal, NamedTuple
from urllib.parse import urlsplit

from webapp.core.accounts import audit
from webapp.core.accounts.access import Actor, Right
from webapp.infra import crypto, hosts
from webapp.infra.db import options, store
from webapp.infra.errors import Invalid
from webapp.infra.text.i18n import _

Kind = Literal["searxng", "brave"]
BRAVE_URL = "https://api.search.brave.com/res/v1/web/search"
_OPTION = "web_search"


class Service(NamedTuple):
    kind: Kind
    url: str
    encrypted_key: str

    @property
    def key(self) -> str:
        return crypto.decrypt(self.encrypted_key)


def find_service() -> Service | None:
    stored = options.get(_OPTION)
    return Service(**stored) if stored else None


def use_searxng(actor: Actor, address: str) -> None:
    """Takes the address as people copy it: with or without its scheme, or from a page of results."""
    address = address.strip()
    try:
        link = urlsplit(address if "://" in address else f"https://{address}")
        hosts.normalize(link.hostname or "")
        usable = link.scheme in ("http", "https") and link.port != 0 and not link.username
    except ValueError:
        usable = False
    if not usable:
        raise Invalid(_("Enter the address of your SearXNG, such as https://search.example.com."), field="address")
    path = link.path.rstrip("/").removesuffix("/search")
    _put(actor, Service("searxng", f"{link.scheme}://{link.netloc}{path}/search", ""))


def use_brave(actor: Actor, key: str) -> None:
    key = key.strip()
    if not (key and key.isascii() and key.isprintable() and len(key) <= 500):
        raise Invalid(_("Paste the API key from your Brave Search account."), field="key")
    _put(actor, Service("brave", BRAVE_URL, crypto.encrypt(key)))


def turn_off(actor: Actor) -> None:
    _put(actor, None)


def _put(actor: Actor, chosen: Service | None) -> None:
    actor.require(Right.WRITE_SYSTEM)
    with store.transaction():
        options.put(_OPTION, chosen and chosen._asdict())
        audit.record(actor, "web_search.changed", chosen.kind if chosen else "off")
