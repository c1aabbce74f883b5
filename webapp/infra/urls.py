"""Validates and masks URLs whose path or query may contain a secret, such as webhook URLs."""

import contextlib
import re
from urllib.parse import urlsplit

from webapp.infra import hosts
from webapp.infra.crypto import MASK
from webapp.infra.errors import Invalid
from webapp.infra.text.i18n import _


def origin(url: str) -> str:
    """Return the scheme, host and port, which are the only parts that are safe to show."""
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


def is_local(address: str) -> bool:
    """Whether this is a path on this site. Browsers read a backslash as a slash, and skip tabs and line breaks."""
    return bool(re.fullmatch(r"/(?!/)[^\\\x00-\x20\x7f]*", address))
