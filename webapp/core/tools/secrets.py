"""A project's secrets. An agent writes `${NAME}`; the value is sent only to allowed sites, and masked in responses."""

import contextlib
import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote, urlsplit

from sqlalchemy import bindparam, delete, func, select
from sqlalchemy.orm import Mapped, mapped_column

from webapp.core.accounts import audit
from webapp.core.accounts.access import Actor, Right
from webapp.core.agents.profile import PLACEHOLDER
from webapp.core.agents.tables import Agent
from webapp.infra import clock, crypto, hosts
from webapp.infra.db import store
from webapp.infra.db.columns import Base, InProject, Now, storable
from webapp.infra.db.query import Query
from webapp.infra.errors import Forbidden, Invalid, NotFound, Unavailable
from webapp.infra.text import masking, texts
from webapp.infra.text.i18n import _

MAX_SECRETS = 200
MAX_SITES = 20
MAX_LENGTH = 8000


class Secret(Base):
    __tablename__ = "secrets"

    project_id: Mapped[InProject] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    encrypted: Mapped[str]
    sites: Mapped[list[str]]
    updated_at: Mapped[Now]


_OF_PROJECT = Query(
    lambda: select(Secret.name, Secret.encrypted, Secret.sites).where(Secret.project_id == bindparam("project_id"))
)


def list_all(actor: Actor) -> list[Secret]:
    actor.require(Right.READ_AGENTS)
    return store.scalars(select(Secret).where(Secret.project_id == actor.project_id).order_by(Secret.name))


def _missing_names(project_id: str, names: Iterable[str]) -> list[str]:
    return sorted(set(names) - {row.name for row in _OF_PROJECT.all(project_id=project_id)})


def list_missing(actor: Actor) -> list[str]:
    """The secrets that the project's agents name, and that do not exist yet."""
    actor.require(Right.READ_AGENTS)
    named = store.scalars(select(Agent.secrets).filter_by(project_id=actor.project_id, archived_at=None))
    return _missing_names(actor.project_id, (name for names in named for name in names))


def save(actor: Actor, name: str, value: str, sites: str, *, replace: bool = False) -> None:
    """Create or replace a secret. A blank value keeps the stored one, unless a site is added."""
    actor.require(Right.MANAGE)
    name, value, patterns = _validate_name(name), value.strip(), _validate_sites(sites)
    with store.transaction():
        secret = store.find(Secret, (actor.project_id, name))
        if secret and not replace:
            raise Invalid(_("There is already a secret named %(name)s.", name=name), field="name")
        if secret and not value and not set(patterns) <= set(secret.sites):
            raise Invalid(_("Enter the value again to send it to another site."), field="value")
        if not secret:
            count = store.first(select(func.count()).where(Secret.project_id == actor.project_id)) or 0
            if count >= MAX_SECRETS:
                raise Invalid(_("A project holds at most %(count)s secrets.", count=MAX_SECRETS))
            secret = Secret(project_id=actor.project_id, name=name)
        changes = audit.differences((_("Sites"), secret.sites, patterns))
        changes += [_("The value was replaced.")] if value and secret.encrypted else []
        if value or not secret.encrypted:
            secret.encrypted = crypto.encrypt(_validate_value(value))
        secret.sites, secret.updated_at = patterns, clock.now()
        store.save(secret)
        audit.record(actor, "secret.saved", name, changes)


def remove(actor: Actor, name: str) -> None:
    actor.require(Right.MANAGE)
    with store.transaction():
        if not store.execute(delete(Secret).filter_by(project_id=actor.project_id, name=name)):
            raise NotFound(_("There is no secret named %(name)s.", name=name))
        audit.record(actor, "secret.deleted", name)


class Vault:
    """A project's secrets, read once. `sent` collects the names of those that are filled into a request."""

    def __init__(self, project_id: str, sent: list[str] | None = None) -> None:
        self.sent = [] if sent is None else sent
        self._rows = {row.name: row for row in _OF_PROJECT.all(project_id=project_id)}

    def fill_url(self, url: str) -> str:
        """A placeholder may stand for the start of the address, or for something after its host."""
        url = url.strip()
        leading = PLACEHOLDER.match(url)
        start, rest = (self._value(leading[1]), url[leading.end() :]) if leading else ("", url)
        filled = start + PLACEHOLDER.sub(lambda found: quote(self._value(found[1]), safe=":/"), rest)
        for name in PLACEHOLDER.findall(url):
            self._require_site(name, start + rest)
            self._require_site(name, filled)
        return filled

    def fill(self, text: str, url: str) -> str:
        """Substitute secrets into text that will be sent to `url`, which must come from `fill_url`."""
        for name in PLACEHOLDER.findall(text):
            self._require_site(name, url)
        return PLACEHOLDER.sub(lambda found: self._value(found[1]), text)

    def mask(self, text: str) -> str:
        labels = self._placeholders(self._rows)
        return masking.Masker(labels, self._placeholders(self.sent)).text(text) if labels else text

    def mask_download(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        """A file stays byte for byte as it was, unless it holds a distinctive secret."""
        return masking.Masker(self._placeholders(self._rows)).stream(chunks)

    def _placeholders(self, names: Iterable[str]) -> dict[str, str]:
        found = {}
        for name in names:
            with contextlib.suppress(Unavailable):  # a secret that cannot be decrypted cannot have been sent
                found[self._value(name)] = f"${{{name}}}"
        return found

    def _value(self, name: str) -> str:
        if name not in self._rows:
            raise NotFound(_("There is no secret named %(name)s. An owner can add it under Secrets.", name=name))
        return crypto.decrypt(self._rows[name].encrypted)

    def _require_site(self, name: str, url: str) -> None:
        self._value(name)
        if not _may_receive(sites := self._rows[name].sites, url):
            raise Forbidden(
                _("The secret %(name)s may go only to %(sites)s, over https.", name=name, sites=", ".join(sites))
            )
        self.sent.append(name)


def _may_receive(sites: list[str], url: str) -> bool:
    try:
        parsed = urlsplit(url)
        host, port = hosts.normalize(parsed.hostname or ""), parsed.port or (443 if parsed.scheme == "https" else 80)
    except ValueError:
        return False
    # Plain HTTP exposes the value, so it is allowed only for localhost, an IP address, or a site listed with its port.
    allows_http = hosts.join(host, port) in sites or host == "localhost" or hosts.parse_ip(host) is not None
    is_unambiguous = "\\" not in parsed.netloc  # parsers disagree about where a backslash ends the host
    return is_unambiguous and hosts.matches(sites, host, port) and (parsed.scheme == "https" or allows_http)


def _validate_name(name: str) -> str:
    name = name.strip().removeprefix("${").removesuffix("}")
    if not re.fullmatch(r"\w{1,64}", name, re.ASCII):
        raise Invalid(_("A name has up to 64 Latin letters, digits or _, such as WEATHER_KEY."), field="name")
    return name


def _validate_value(value: str) -> str:
    if not masking.MIN_LENGTH <= len(value) <= MAX_LENGTH or storable(value) != value or len(value.splitlines()) > 1:
        raise Invalid(
            _("Enter one line of %(least)s to %(most)s characters.", least=masking.MIN_LENGTH, most=MAX_LENGTH),
            field="value",
        )
    return value


def _validate_sites(text: str) -> list[str]:
    try:
        patterns = list(dict.fromkeys(map(hosts.parse_pattern, texts.split_list(text))))
    except Invalid as error:
        raise Invalid(error.message, field="sites") from None
    if not 0 < len(patterns) <= MAX_SITES or any(found.partition(":")[0] == hosts.ANY for found in patterns):
        raise Invalid(
            _("Name 1 to %(count)s sites that may receive this secret, such as api.example.com.", count=MAX_SITES),
            field="sites",
        )
    return patterns
