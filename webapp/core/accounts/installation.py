"""What administrators decide for everyone: the public address, and who may create projects and builds."""

from typing import Literal, get_args
from urllib.parse import urlsplit

from pydantic import HttpUrl, ValidationError

from webapp.core.accounts import audit, passwords, users
from webapp.core.accounts.access import Actor, Right
from webapp.core.accounts.users import User
from webapp.infra import hosts
from webapp.infra.db import database, options, store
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
    return hosts.is_this_machine(urlsplit(public_url()).hostname or "")


def own_services() -> list[tuple[str, int | None]]:
    """The hosts and ports of Crewhall's web server, Redis and database."""
    config = settings()
    urls = [urlsplit(url) for url in (f"//{config.listen}", public_url(), config.redis_url) if url]
    services = [(parts.hostname or "127.0.0.1", parts.port or hosts.DEFAULT_PORTS.get(parts.scheme)) for parts in urls]
    if not database.is_sqlite():
        url = database.url_of(config)
        services.append((url.host or "127.0.0.1", url.port or 5432))
    return services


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
        changes = audit.differences(
            (_("Public address"), options.get("public_url"), address),
            (_("Who may create projects"), allowed_creators("projects"), projects),
            (_("Who may create builds"), allowed_creators("builds"), builds),
        )
        passwords.lock_switch()
        old_url = public_url()
        options.put("public_url", address)
        if public_url() != old_url:  # an OpenID Connect provider sends people back only to the old one
            users.require_password_fallback(actor, "public_url")
        for what, who in zip(get_args(Creatable), (projects, builds), strict=True):
            options.put(f"creators_of_{what}", who)
        audit.record(actor, "settings.changed", public_url(), changes)


def _validate_address(address: str) -> str:
    error = Invalid(_("Enter an address such as https://crewhall.example.com, with no path."), field="public_url")
    try:
        url = HttpUrl(address)
    except ValidationError:
        raise error from None
    if url.username or url.password or url.query or url.fragment or url.path != "/":
        raise error
    return str(url).rstrip("/")
