"""Adding, changing, testing and removing providers."""

import dataclasses
import re
from collections.abc import Iterable
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import BaseModel, Field, StringConstraints
from sqlalchemy import select, update
from sqlalchemy.exc import IntegrityError

from webapp.core.accounts import audit
from webapp.core.accounts.access import Actor, Right
from webapp.core.providers import FIELDS, MOCK, Provider, Registry, kinds, pasted, presets
from webapp.infra import crypto
from webapp.infra.crypto import MASK
from webapp.infra.db import store
from webapp.infra.db.columns import storable
from webapp.infra.errors import Invalid, NotFound, Upstream
from webapp.infra.redis import job_queue
from webapp.infra.signals import Signal
from webapp.infra.text import i18n
from webapp.infra.text.i18n import _
from webapp.infra.text.names import first_unused, slugify

CHECK_SECONDS = 55
_NAME = re.compile(r"\w[\w .-]{0,63}")
_MIN_KEY_LENGTH_FOR_HINT = 8
_LABELS = {
    "base_url": _("Address"),
    "kind": _("API format"),
    "default_model": _("Default model"),
    "description": _("Description"),
    "context_window": _("Context length, in tokens"),
    "images": _("Its models can see images"),
}

ModelName = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)]


removing = Signal[[str]]()  # with its name; a receiver refuses by raising


renamed = Signal[[str, str]]()


class Changes(BaseModel):
    """A field that is None stays as it is. An empty text, or a window of 0, clears it."""

    base_url: str | None = Field(default=None, max_length=2000)
    api_key: str | None = Field(default=None, max_length=8000)
    description: str | None = Field(default=None, max_length=500)
    kind: str | None = None
    default_model: ModelName | None = None
    is_default: bool | None = None
    context_window: int | None = Field(default=None, ge=0, le=100_000_000)
    images: Literal["auto", "yes", "no"] | None = None


def list_all() -> list[Provider]:
    """Return every provider, oldest first, and then the demo. Their keys stay encrypted."""
    added = store.scalars(select(Provider).order_by(Provider.created_at, Provider.name))
    demo = Provider(name=MOCK, kind=MOCK, default_model=MOCK, models=[MOCK])
    demo.description = _("A demo that follows a few fixed rules. It needs no key and no network.")
    demo.is_default = not any(provider.is_default for provider in added)
    return [*added, demo]


def get(name: str) -> Provider:
    for provider in list_all():
        if provider.name == name:
            return provider
    raise NotFound(_("There is no provider named “%(name)s”.", name=name[:100]))


def name_for(address: str) -> str:
    """An unused name for a provider at this address: its preset's, or else its host's."""
    url = pasted.parse_address(address)[0]
    preset = presets.for_url(url)
    return free_name(slugify(urlsplit(url).netloc, "service") if preset is presets.GENERIC else preset.name)


def free_name(wanted: str) -> str:
    taken = {provider.name for provider in list_all()}
    return first_unused(wanted, taken.__contains__)


def create(actor: Actor, name: str, changes: Changes, *, tested: bool = False) -> Provider:
    """The first provider becomes the default. A `tested` one is saved only once a model there has answered."""
    actor.require(Right.WRITE_SYSTEM)
    is_first = len(list_all()) == 1
    name = _validate_name(name)
    provider = Provider(name=name, base_url="", description="", images="auto", is_default=False, models=[])
    _apply(provider, changes.model_copy(update={"base_url": changes.base_url or ""}))
    if tested:
        _raise_failure(_check(provider))
    provider.default_model = provider.default_model or next(iter(presets.for_url(provider.base_url).models), None)
    try:
        _save(actor, provider, "added", is_first if changes.is_default is None else changes.is_default)
    except IntegrityError:
        raise _duplicate_error(name) from None
    return get(name)


def change(actor: Actor, name: str, changes: Changes) -> Provider:
    actor.require(Right.WRITE_SYSTEM)
    provider = get(name)
    if provider.is_default and changes.is_default is False:
        raise Invalid(_("One provider is always the default. Make another one the default instead."))
    if name == MOCK and (changes.base_url or changes.api_key):
        raise Invalid(_("The demo is built in, and has no address or key."))
    before = _audited_values(provider)
    if name != MOCK:
        _apply(provider, changes)
    _save(actor, provider, "changed", bool(changes.is_default), before)
    return get(name)


def rename(actor: Actor, name: str, new_name: str) -> Provider:
    """Refused while agents name it. Past usage stays under the old name."""
    actor.require(Right.WRITE_SYSTEM)
    with store.transaction():
        provider, new_name = get(name), _validate_name(new_name)
        removing.send(name)
        store.execute(update(Provider).filter_by(name=provider.name).values(name=new_name))
        renamed.send(name, new_name)
        record_audit(actor, "provider.changed", new_name, audit.differences((_("Name"), name, new_name)))
    return get(new_name)


def test(actor: Actor, name: str, unsaved: Changes | None = None) -> Provider:
    """Send a test request to the default model, and refresh the list of models. A failure is raised.

    `unsaved` settings are tested in place of the stored ones, and not saved.
    """
    actor.require(Right.WRITE_SYSTEM)
    provider = get(name)
    if name == MOCK:
        return provider
    stored = update(Provider).filter_by(name=name, base_url=provider.base_url)
    _apply(provider, unsaved or Changes())
    found, stored = _check(provider), stored.filter_by(base_url=provider.base_url)
    if provider.models:
        store.execute(stored.values(models=provider.models))
    _raise_failure(found)
    store.execute(stored.filter_by(default_model=None).values(default_model=provider.default_model))
    if found["window"]:
        store.execute(stored.filter_by(context_window=None).values(context_window=found["window"]))
    return provider


def remove(actor: Actor, name: str) -> None:
    """If it was the default, the oldest of the others takes over."""
    actor.require(Right.WRITE_SYSTEM)
    if name == MOCK:
        raise Invalid(_("The demo is built in, and cannot be deleted."))
    with store.transaction():
        provider = get(name)
        removing.send(name)
        store.remove(provider)
        if provider.is_default:
            _make_default(list_all()[0].name)
        record_audit(actor, "provider.deleted", name)


def record_audit(actor: Actor, action: str, subject: str, changes: Iterable[str] = ()) -> None:
    """Providers and prices belong to the installation, whichever project's key changes them."""
    audit.record(dataclasses.replace(actor, project_id=""), action, subject, changes)


def _apply(provider: Provider, changes: Changes) -> None:
    if changes.kind is not None and changes.kind not in kinds.available():
        raise Invalid(_("The kind must be one of: %(kinds)s.", kinds=", ".join(kinds.available())), field="kind")
    before = urlsplit(provider.base_url)[:2]
    if changes.base_url is None or (provider.base_url and changes.base_url == provider.base_url):
        provider.kind = changes.kind or provider.kind
    else:
        provider.base_url, provider.kind = pasted.parse_address(changes.base_url, changes.kind)
    key = None if changes.api_key is None else pasted.parse_key(changes.api_key)
    if key is not None and not key.startswith(MASK):
        provider.encrypted_key = crypto.encrypt(key) if key else None
        provider.masked_key = MASK + (key[-4:] if len(key) >= _MIN_KEY_LENGTH_FOR_HINT else "") if key else None
    elif key and not provider.encrypted_key:
        raise Invalid(_("This is a masked key. Enter the whole key."), field="api_key")
    elif provider.encrypted_key and before != urlsplit(provider.base_url)[:2]:
        raise Invalid(_("The address has moved to another host, so enter the key again."), field="api_key")
    if before != urlsplit(provider.base_url)[:2]:
        provider.models = []
    if changes.description is not None:
        provider.description = changes.description.strip()
    if changes.default_model is not None:
        provider.default_model = storable(changes.default_model) or None
    if changes.context_window is not None:
        provider.context_window = changes.context_window or None
    provider.images = changes.images or provider.images


def _check(provider: Provider) -> dict[str, Any]:
    fields = [getattr(provider, name) for name in FIELDS]
    found: dict[str, Any] = job_queue.call("providers.check", seconds=CHECK_SECONDS, fields=fields)
    provider.default_model, provider.models = found.get("model", provider.default_model), found["models"]
    provider.context_window = provider.context_window or found.get("window")
    return found


def _raise_failure(found: dict[str, Any]) -> None:
    if "failure" in found:
        raise Upstream(i18n.unpack(found["failure"]), field=found["field"])


def _validate_name(name: str) -> str:
    if not _NAME.fullmatch(name := name.strip()):
        message = _("Give the provider a name of up to 64 letters, digits, spaces, dots and hyphens.")
        raise Invalid(message, field="name")
    if any(provider.name == name for provider in list_all()):
        raise _duplicate_error(name)
    return name


def _duplicate_error(name: str) -> Invalid:
    return Invalid(_("There is already a provider named “%(name)s”.", name=name), field="name")


def _audited_values(provider: Provider) -> dict[str, Any]:
    return {name: getattr(provider, name) for name in (*_LABELS, "encrypted_key")}


def _save(actor: Actor, provider: Provider, verb: str, as_default: bool, before: dict[str, Any] | None = None) -> None:
    after, before = _audited_values(provider), before or {}
    changes = audit.differences(*((label, before.get(name), after[name]) for name, label in _LABELS.items() if before))
    if before and before["encrypted_key"] != after["encrypted_key"]:
        changes.append(_("The key was replaced.") if provider.encrypted_key else _("The key was removed."))
    with store.transaction():
        if as_default:
            changes += audit.differences((_("Default"), Registry().default, provider.name))
        if provider.name != MOCK:
            store.save(provider)
        if as_default:
            _make_default(provider.name)
        record_audit(actor, f"provider.{verb}", provider.name, changes)


def _make_default(name: str) -> None:
    store.execute(update(Provider).values(is_default=Provider.name == name))
