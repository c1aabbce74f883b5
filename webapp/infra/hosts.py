"""Host patterns, as the HTTP whitelist and secrets name them: `*`, `*.example.com`, `example.com`, `10.0.0.5:8080`."""

import contextlib
import ipaddress
import re
from collections.abc import Iterable
from urllib.parse import urlsplit

from webapp.infra.errors import Invalid
from webapp.infra.text.i18n import _

ANY = "*"
DEFAULT_PORTS = {"http": 80, "https": 443, "redis": 6379, "rediss": 6379}
Address = ipaddress.IPv4Address | ipaddress.IPv6Address

_NAME = re.compile(r"(?=.{1,253}$)([a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63}")
# IPv6 ranges whose last 32 bits are an IPv4 address: mapped, translated, NAT64 and the old compatible form.
_IPV4_EMBEDDING_NETWORKS = [
    ipaddress.IPv6Network(f"{start}/96") for start in ("::ffff:0:0", "::ffff:0:0:0", "64:ff9b::", "::")
]


def normalize(host: str) -> str:
    """Return the canonical host: lower case, ASCII, and without brackets or a final dot. Raises ValueError."""
    import idna

    host = host.strip("[]").removesuffix(".").lower()
    if address := parse_ip(host):
        return str(address)
    host = host if host.isascii() else idna.encode(host, uts46=True).decode()
    if not _NAME.fullmatch(host):
        raise ValueError(host)
    return host


def parse_ip(host: str) -> Address | None:
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(host)
    return None


def parse_pattern(text: str) -> str:
    """Parse user input into a host pattern. A whole URL is accepted too."""
    text = text.strip()
    try:
        if parse_ip(text):
            return join(normalize(text))
        url = urlsplit(text if "://" in text else f"//{text}")
        host = url.hostname or ""
        if url.port == 0 or ("://" not in text and re.fullmatch(r"/\d+", url.path)):  # a CIDR range is not a host
            raise ValueError(text)
        if re.search(r"\s|[,;]https?:", text) or (host.rpartition(".")[2].isdigit() and not parse_ip(host)):
            raise ValueError(text)  # two addresses, or one like 999.1.1.1
        if host != ANY:
            host = "*." + normalize(host[2:]) if host.startswith("*.") else normalize(host)
        return join(host, url.port)
    except ValueError:
        raise not_a_site(text) from None


def not_a_site(text: str) -> Invalid:
    return Invalid(
        _("“%(text)s” is not a site. Write it like example.com or *.example.com.", text=text[:80]), field="value"
    )


def join(host: str, port: int | None = None) -> str:
    return (f"[{host}]" if ":" in host else host) + (f":{port}" if port else "")


def split(site: str) -> tuple[str, int | None]:
    url = urlsplit(f"//{site}")
    return url.hostname or "", url.port


def matches_exactly(patterns: Iterable[str], host: str, port: int) -> bool:
    return not {join(host), join(host, port)}.isdisjoint(patterns)


def matches(patterns: Iterable[str], host: str, port: int) -> bool:
    """`*.example.com` covers subdomains at any depth, but not example.com itself."""
    labels = [] if parse_ip(host) else host.split(".")
    forms = [host, ANY, *("*." + ".".join(labels[start:]) for start in range(1, len(labels)))]
    return not {join(form, named) for form in forms for named in (None, port)}.isdisjoint(patterns)


def embedded_ipv4(address: Address) -> Address:
    """Return the IPv4 address embedded in an IPv6 address, or the address itself if there is none."""
    if isinstance(address, ipaddress.IPv4Address) or address.is_loopback or address.is_unspecified:
        return address
    if any(address in network for network in _IPV4_EMBEDDING_NETWORKS):
        return ipaddress.IPv4Address(int(address) & 0xFFFFFFFF)
    return address.sixtofour or address


def is_public(address: Address) -> bool:
    address = embedded_ipv4(address)
    site_local = isinstance(address, ipaddress.IPv6Address) and address.is_site_local
    return address.is_global and not (address.is_multicast or address.is_reserved or site_local)


def is_this_machine(host: str) -> bool:
    """By its name alone, without a lookup."""
    address = parse_ip(host)
    return (address.is_loopback or address.is_unspecified) if address else f".{host}".endswith(".localhost")
