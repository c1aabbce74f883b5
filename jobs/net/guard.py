"""Decides which hosts may be reached, and connects to the same address that it checked."""

import contextlib
import ipaddress
from collections.abc import Collection
from dataclasses import dataclass

from gevent import socket

from webapp.core.accounts import installation
from webapp.core.tools import whitelist
from webapp.core.tools.whitelist import Category, Refused
from webapp.infra import hosts
from webapp.infra.errors import Forbidden, Invalid, Upstream
from webapp.infra.hosts import Address
from webapp.infra.text.i18n import _

CONNECT_SECONDS = 10


@dataclass(frozen=True, slots=True)
class Rules:
    patterns: Collection[str]
    private: bool = True  # whether an exact entry may allow a private address

    @classmethod
    def for_agent(cls, project_id: str, *, public: bool = False) -> "Rules":
        """The HTTP whitelist. A public run may reach no private address."""
        return cls(whitelist.entries(project_id, Category.HTTP), private=not public)

    @classmethod
    def for_notices(cls, project_id: str) -> "Rules":
        """Any public host, and the private ones that the HTTP whitelist names."""
        return cls([hosts.ANY, *whitelist.entries(project_id, Category.HTTP)])

    @classmethod
    def for_service(cls, url: str) -> "Rules":
        """Only the host of an address that an administrator entered."""
        return cls([hosts.parse_pattern(url)])

    def resolve_allowed(self, host: str, port: int) -> list[Address]:
        """The allowed addresses of a host. A name that is not allowed is not even looked up: that could leak data."""
        try:
            host = hosts.normalize(host)
        except ValueError:
            raise Invalid(_("“%(host)s” is not a host name.", host=host[:80])) from None
        site = hosts.join(host, None if port in (80, 443) else port)
        if not hosts.matches(self.patterns, host, port):
            raise Refused(_("%(site)s is not among the allowed sites.", site=site), Category.HTTP, site)
        addresses = resolve(host)
        if any(_is_own_service(host, address, port) for address in addresses):
            raise Forbidden(_("%(site)s is Crewhall's own address, which is never allowed.", site=site))
        private = [hosts.embedded_ipv4(address) for address in addresses if not hosts.is_public(address)]
        # Cloud machines hand out credentials on a link-local address: allowing a name must never open that.
        if private and (not self.private or any(a.is_link_local and str(a) != host for a in private)):
            raise Forbidden(_("%(site)s is a private address, which cannot be reached from here.", site=site))
        if private and not hosts.matches_exactly(self.patterns, host, port):
            message = _("%(site)s is a private address. An administrator must allow it by name.", site=site)
            raise Refused(message, Category.HTTP, site)
        return addresses

    def connect(self, host: str, port: int, seconds: float = CONNECT_SECONDS) -> socket.socket:
        """An open socket. Raises `Forbidden` for a refusal, and `Upstream` if the host does not answer."""
        for address in self.resolve_allowed(host, port):
            try:
                return socket.create_connection((str(address), port), seconds)
            except OSError as error:
                reason = error.strerror or str(error)
        raise Upstream(_("Could not connect to %(site)s: %(reason)s.", site=hosts.join(host, port), reason=reason))


def resolve(host: str) -> list[Address]:
    if address := hosts.parse_ip(host):
        return [address]
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except OSError:
        raise Upstream(_("The host %(host)s was not found. Check its spelling.", host=host)) from None
    return list(dict.fromkeys(ipaddress.ip_address(details[4][0]) for details in found))


def _is_own_service(host: str, address: Address, port: int) -> bool:
    """Whether Crewhall's web server, Redis or database listens there."""
    address = hosts.embedded_ipv4(address)
    for own_host, own_port in installation.own_services():
        if own_port != port:
            continue
        with contextlib.suppress(Upstream):  # the public name may be unknown on the server itself
            own_addresses = resolve(own_host)
            is_shared_host = hosts.is_public(address) and host not in (
                own_host,
                str(address),
            )  # a CDN serves many sites
            if (address in own_addresses and not is_shared_host) or (
                _is_local(address) and any(map(_is_local, own_addresses))
            ):
                return True
    return False


def _is_local(address: Address) -> bool:
    import psutil

    if address.is_loopback or address.is_unspecified:
        return True
    local_addresses = {
        found.address.partition("%")[0] for interface in psutil.net_if_addrs().values() for found in interface
    }
    return str(address) in local_addresses
