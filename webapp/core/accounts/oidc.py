"""The OpenID Connect provider that an administrator sets up, and who may join through it."""

import contextlib
import re
from typing import NamedTuple
from urllib.parse import urlsplit

from webapp.core.accounts import audit, installation, passwords, projects, users
from webapp.core.accounts.access import Actor, Right, Role
from webapp.core.accounts.projects import Project
from webapp.infra import crypto, hosts, random_tokens
from webapp.infra.db import options, store
from webapp.infra.errors import Invalid, NotFound
from webapp.infra.redis import job_queue
from webapp.infra.text import names
from webapp.infra.text.i18n import _

CALLBACK_PATH = "/auth/oidc/callback"
DISCOVERY_PATH = "/.well-known/openid-configuration"
JOINING_ROLES = (Role.VIEWER, Role.CHATTER, Role.MEMBER)
MAX_DOMAINS = 50
MAX_LENGTH = 1000
_OPTION = "oidc"


class Client(NamedTuple):
    """Crewhall's registration at the provider."""

    issuer: str
    id: str
    encrypted_secret: str

    @property
    def fingerprint(self) -> str:
        """Changes with anything that could break signing in."""
        return random_tokens.digest("\n".join((*self, redirect_uri())))


class Joining(NamedTuple):
    """People with a verified address in one of the domains get an account, and this role in this project."""

    domains: list[str]
    project_id: str | None
    role: str

    def find_project(self) -> Project | None:
        with contextlib.suppress(NotFound):
            return projects.get(self.project_id or "")
        return None


class Provider(NamedTuple):
    name: str
    client: Client
    joining: Joining


_UNSET = Provider("", Client("", "", ""), Joining([], None, ""))


def redirect_uri() -> str:
    return installation.public_url() + CALLBACK_PATH


def find_provider() -> Provider | None:
    if not (stored := options.get(_OPTION)):
        return None
    return Provider(stored["name"], Client(**stored["client"]), Joining(**stored["joining"]))


def get_provider() -> Provider:
    if provider := find_provider():
        return provider
    raise NotFound(_("Single sign-on is not set up. Sign in with your password."))


def prepare_client(actor: Actor, address: str, client_id: str, secret: str) -> Client:
    """Validate a registration. If it is new, a worker checks the provider's discovery document.

    A blank secret stands for the stored one, which is never sent to another issuer.
    """
    actor.require(Right.WRITE_SYSTEM)
    stored = (find_provider() or _UNSET).client
    address, client_id = _validate_issuer(address), _validate_credential(client_id, "client_id")
    keeps_secret = not secret.strip() and address == stored.issuer.rstrip("/")
    if keeps_secret and client_id == stored.id:
        return stored
    encrypted = stored.encrypted_secret if keeps_secret else crypto.encrypt(_validate_credential(secret, "secret"))
    return Client(job_queue.call("oidc.discover", address=address), client_id, encrypted)


def parse_domains(text: str) -> list[str]:
    words = re.findall(r"[^\s,;，、]+", text)
    if len(words) > MAX_DOMAINS:
        raise Invalid(_("Give at most %(limit)s entries.", limit=MAX_DOMAINS), field="domains")
    return list(dict.fromkeys(map(_validate_domain, words)))


def parse_joining(domains: str, project_id: str | None, role: Role) -> Joining:
    joining = Joining(parse_domains(domains), project_id, role.value)
    if role not in JOINING_ROLES:
        raise Invalid(_("Choose one of the options."), field="role")
    if joining.domains and not joining.find_project():
        raise Invalid(_("Choose the project that these people join."), field="project_id")
    return joining


def save(actor: Actor, name: str, client: Client, joining: Joining) -> None:
    actor.require(Right.WRITE_SYSTEM)
    new = Provider(names.validate(name), client, joining)
    with store.transaction():
        passwords.lock_switch()
        old = find_provider()
        if old and old.client != client:
            users.require_password_fallback(actor)
        options.put(_OPTION, {"name": new.name, "client": client._asdict(), "joining": joining._asdict()})
        if changes := _describe_changes(old or _UNSET, new):
            audit.record(actor, "oidc.changed" if old else "oidc.turned_on", new.name, changes)


def remove(actor: Actor) -> None:
    """Linked accounts are remembered, and work again if the same issuer is set up again."""
    actor.require(Right.WRITE_SYSTEM)
    with store.transaction():
        passwords.lock_switch()
        if provider := find_provider():
            users.require_password_fallback(actor)
            options.put(_OPTION, None)
            audit.record(actor, "oidc.turned_off", provider.name)


def is_secure(url: str) -> bool:
    """Codes and secrets may travel without TLS only inside one machine."""
    with contextlib.suppress(ValueError):
        parts = urlsplit(url)
        host = hosts.normalize(parts.hostname or "")
        return parts.port != 0 and (parts.scheme == "https" or (parts.scheme == "http" and hosts.is_this_machine(host)))
    return False


def _validate_issuer(address: str) -> str:
    """Also takes the address of the discovery document, which is what some providers show."""
    address = address.strip().rstrip("/").removesuffix(DISCOVERY_PATH)
    if not (re.fullmatch(r"[^\s?#@]+", address) and len(address) <= MAX_LENGTH and is_secure(address)):
        raise Invalid(_("Enter the whole address, starting with https://."), field="issuer")
    return address


def _validate_credential(text: str, field: str) -> str:
    text = text.strip()
    if not (text and text.isascii() and text.isprintable() and len(text) <= MAX_LENGTH):
        raise Invalid(_("Paste this from the application that you registered with the provider."), field=field)
    return text


def _validate_domain(word: str) -> str:
    with contextlib.suppress(ValueError):
        domain = hosts.normalize(word.removeprefix("@"))
        if "." in domain and not hosts.parse_ip(domain):
            return domain
    raise Invalid(_("“%(text)s” is not a domain. Write it like example.com.", text=word[:80]), field="domains")


def _describe_changes(old: Provider, new: Provider) -> list[str]:
    old_project, new_project = (getattr(each.joining.find_project(), "name", None) for each in (old, new))
    changes = audit.differences(
        (_("Name"), old.name, new.name),
        (_("Issuer address"), old.client.issuer, new.client.issuer),
        (_("Client ID"), old.client.id, new.client.id),
        (_("E-mail domains"), old.joining.domains, new.joining.domains),
        (_("Project"), old_project, new_project),
        (_("Role"), old.joining.role, new.joining.role),
    )
    if old.client.encrypted_secret != new.client.encrypted_secret:
        changes.append(_("A new client secret was entered."))
    return changes
