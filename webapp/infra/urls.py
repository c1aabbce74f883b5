"""Addresses whose path or query may hold a secret, such as those of webhooks."""

import contextlib
from urllib.parse import urlsplit

from webapp.infra import hosts
from webapp.infra.crypto import MASK
from webapp.infra.errors import Invalid
from webapp.infra.text.i18n import _


def origin(url: str) -> str:
    """The scheme, host and port: all of the address that may be shown."""
    address = urlsplit(url)
    return f"{address.scheme}://{address.netloc.rpartition('@')[2]}"


def masked(url: str) -> str:
    return url if url == origin(url) else f"{origin(url)}/{MASK}"


def require_http(url: str) -> None:
    with contextlib.suppress(ValueError):
        address = urlsplit(url)
        hosts.normalize(address.hostname or "")
        if address.scheme in ("http", "https") and address.port != 0 and len(url.split()) == 1:
            return
    raise Invalid(_("Enter the whole address, starting with https://."), field="url")
