from collections.abc import Iterable
from dataclasses import replace

from sqlalchemy import Index, bindparam, select, update
from sqlalchemy.orm import Mapped, mapped_column

from webapp.core.accounts import audit, keys, projects
from webapp.core.accounts.access import Actor, Right
from webapp.core.notify import targets
from webapp.core.notify.base import Target
from webapp.core.tools import whitelist
from webapp.infra import clock, crypto
from webapp.infra.crypto import MASK
from webapp.infra.db import store
from webapp.infra.db.columns import Base, InProject, Json, Now, Uuid
from webapp.infra.db.query import Query
from webapp.infra.errors import Invalid, NotFound, Problem
from webapp.infra.redis import job_queue
from webapp.infra.text import i18n, names
from webapp.infra.text.i18n import _

MAX_CHANNELS = 100
MAX_DESCRIPTION = 500


class NotifyChannel(Base):
    __tablename__ = "notify_channels"
    __table_args__ = (Index(None, "project_id", "name", unique=True),)

    id: Mapped[Uuid]
    project_id: Mapped[InProject]
    name: Mapped[str]
    type: Mapped[str]
    description: Mapped[str]
    masked_url: Mapped[str]
    sealed: Mapped[str]  # the target, encrypted
    gets_inbox: Mapped[bool]
    tried_at: Mapped[int | None]
    failure: Mapped[object] = mapped_column(Json, nullable=True)  # of the last delivery, as a packed message
    refused_site: Mapped[str | None]  # a private address that stopped the last delivery
    created_at: Mapped[Now]

    @property
    def target(self) -> Target:
        return Target(**crypto.unseal(self.sealed))

    @property
    def masked(self) -> Target:
        """The target as it may be shown. Saving it again keeps its secrets."""
        target = self.target
        return replace(target, url=self.masked_url, secret=target.secret and MASK)

    @property
    def last_error(self) -> str | None:
        return i18n.unpack(self.failure)


_SUMMARIES = Query(
    lambda: (
        select(NotifyChannel.id, NotifyChannel.name, NotifyChannel.type, NotifyChannel.description)
        .where(NotifyChannel.project_id == bindparam("project_id"))
        .order_by(NotifyChannel.created_at, NotifyChannel.id)
    )
)


def summaries(project_id: str) -> list:
    """Each channel's `id`, `name`, `type` and `description`, oldest first."""
    return _SUMMARIES.all(project_id=project_id)


def list_all(project_id: str) -> list[NotifyChannel]:
    return store.scalars(select(NotifyChannel).filter_by(project_id=project_id).order_by(NotifyChannel.created_at))


def get_by_name(project_id: str, name: str) -> NotifyChannel:
    if channel := store.first(select(NotifyChannel).filter_by(project_id=project_id, name=name)):
        return channel
    raise NotFound(_("There is no notify channel named “%(name)s”.", name=name[: names.MAX_LENGTH]))


def create(actor: Actor, name: str, target: Target, description: str = "", gets_inbox: bool = False) -> NotifyChannel:
    _require_manager(actor)
    with store.transaction():
        name = _validate_name(actor.project_id, name)
        if len(summaries(actor.project_id)) >= MAX_CHANNELS:
            raise Invalid(_("A project can have %(limit)s notify channels at most.", limit=MAX_CHANNELS))
        channel = NotifyChannel(project_id=actor.project_id, name=name, gets_inbox=gets_inbox)
        channel.tried_at = channel.failure = None
        return _save(actor, channel, _validate_target(target), description, "notify_channel.created")


def change(
    actor: Actor, name: str, target: Target, description: str, gets_inbox: bool, new_name: str | None = None
) -> NotifyChannel:
    _require_manager(actor)
    with store.transaction():
        channel = get_by_name(actor.project_id, name)
        before, target = channel.target, _validate_target(_restore_masked(target, channel))
        new_name = _validate_name(actor.project_id, new_name or name, channel.id)
        changes = audit.differences(
            (_("Name"), name, new_name),
            (_("Description"), channel.description, description.strip()),
            (_("Gets the Inbox"), channel.gets_inbox, gets_inbox),
        )
        if target != before:  # how the last delivery went says nothing about the new address
            channel.tried_at = channel.failure = channel.refused_site = None
            changes.append(_("The connection was changed."))
        channel.name, channel.gets_inbox = new_name, gets_inbox
        return _save(actor, channel, target, description, "notify_channel.changed", changes)


def _validate_name(project_id: str, name: str, own_id: str | None = None) -> str:
    name = names.validate(name)
    if "/" in name or not name.strip(".") or not name.isprintable():
        raise Invalid(_("A name needs a letter or a digit, and cannot hold a slash."), field="name")
    if any(row.name.casefold() == name.casefold() and row.id != own_id for row in summaries(project_id)):
        raise Invalid(_("There is already a notify channel named “%(name)s”.", name=name), field="name")
    return name


def remove(actor: Actor, name: str) -> None:
    _require_manager(actor)
    with store.transaction():
        store.remove(get_by_name(actor.project_id, name))
        audit.record(actor, "notify_channel.deleted", name)


def send_test(actor: Actor, name: str) -> None:
    """Waits for a worker to send it, and raises what went wrong."""
    _require_manager(actor)
    project = projects.get(actor.project_id).name
    text = i18n.translate(_("This is a test from Crewhall. Notices of “%(project)s” arrive here.", project=project))
    job_queue.call("notify.test", seconds=40, channel_id=get_by_name(actor.project_id, name).id, text=text)


def allow_site(actor: Actor, name: str) -> None:
    if site := get_by_name(actor.project_id, name).refused_site:
        whitelist.add(actor, whitelist.Category.HTTP, site)


def record_delivery(channel_id: str, problem: Problem | None) -> None:
    site = problem.values[0] if isinstance(problem, whitelist.Refused) else None
    values = {"tried_at": clock.now(), "failure": problem and i18n.pack(problem.message), "refused_site": site}
    store.execute(update(NotifyChannel).filter_by(id=channel_id).values(values))


def _validate_target(target: Target) -> Target:
    if MASK in target.url or target.secret == MASK:
        field = "url" if MASK in target.url else "secret"
        raise Invalid(_("Enter this again in full: part of it is hidden."), field=field)
    return targets.validate(target)


def _save(
    actor: Actor, channel: NotifyChannel, target: Target, description: str, action: str, changes: Iterable[str] = ()
) -> NotifyChannel:
    if len(description) > MAX_DESCRIPTION:
        raise Invalid(_("Use at most %(limit)s characters.", limit=MAX_DESCRIPTION), field="description")
    channel.type, channel.masked_url, channel.description = target.type, target.masked_url, description.strip()
    channel.sealed = crypto.seal(target)
    store.save(channel)
    audit.record(actor, action, channel.name, changes)
    return channel


def _restore_masked(target: Target, channel: NotifyChannel) -> Target:
    """Puts back what was left masked. A secret never follows the address to another host."""
    if target.url == channel.masked_url:
        target = replace(target, url=channel.target.url)
    if target.secret != MASK:
        return target
    whole = targets.validate(replace(target, secret=channel.target.secret))
    if whole.secret == channel.target.secret != "" and whole.site != channel.target.site:
        raise Invalid(_("The address has moved to another host. Enter the secret again."), field="secret")
    return whole


def _require_manager(actor: Actor) -> None:
    actor.require(Right.WRITE_AGENTS if actor.key_id else Right.MANAGE)
    if actor.key_id:
        keys.require_issuer_manages(actor)
