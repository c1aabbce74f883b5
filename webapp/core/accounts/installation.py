"""What administrators decide for everyone: the public address, and who may create projects and builds."""

import ipaddress
from typing import Literal, get_args
from urllib.parse import urlsplit

from pydantic import HttpUrl, ValidationError

from webapp.core.accounts import audit
from webapp.core.accounts.access import Actor, Right
from webapp.core.accounts.users import User
from webapp.infra.db import options, store
from webapp.infra.errors import Forbidden, Invalid
from webapp.infra.process.config import settings
from webapp.infra.text.i18n import _

Creatable = Literal["projects", "builds"]
Creators = Literal["everyone", "administrators"]


def public_url() -> str:
    """The base of every link that leaves the browser, without a closing slash."""
    chosen = settings().public_url or options.get("public_url")
    return str(chosen).rstrip("/") if chosen else local_url()


def local_url() -> str:
    host, _colon, port = settings().listen.rpartition(":")
    return f"http://{'127.0.0.1' if host in ('0.0.0.0', '[::]', '::') else host}:{port}"


def is_loopback() -> bool:
    """True while links work only on the machine that runs Crewhall."""
    host = urlsplit(public_url()).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


def allowed_creators(what: Creatable) -> Creators:
    return options.get(f"creators_of_{what}", "administrators")


def may_create(user: User, what: Creatable) -> bool:
    return user.is_admin or allowed_creators(what) == "everyone"


def require_creator(user: User, what: Creatable) -> None:
    if not may_create(user, what):
        raise Forbidden(_("Only administrators can create these here. Ask one to do it, or to allow it for everyone."))


def configure(actor: Actor, address: str, projects: Creators, builds: Creators) -> None:
    actor.require(Right.WRITE_SYSTEM)
    address = address and _validate_address(address)
    with store.transaction():
        options.put("public_url", address)
        for what, who in zip(get_args(Creatable), (projects, builds), strict=True):
            options.put(f"creators_of_{what}", who)
        audit.record(actor, "settings.changed", f"{public_url()}; projects: {projects}; builds: {builds}")


def _validate_address(address: str) -> str:
    error = Invalid(_("Enter an address such as https://crewhall.example.com, with no path."), field="public_url")
    try:
        url = HttpUrl(address)
    except ValidationError:
        raise error from None
    if url.username or url.password or url.query or url.fragment or url.path != "/":
        raise error
    return str(url).rstrip("/")
