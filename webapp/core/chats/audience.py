"""Who sees a conversation, with its tasks, plans, files and memory. Every reader asks here."""

from sqlalchemy import ColumnElement
from sqlalchemy.orm import InstrumentedAttribute

from webapp.core.accounts.access import Actor, Right
from webapp.core.chats.channels import ChannelKind, ChannelRef
from webapp.core.files.scopes import Scope
from webapp.infra.errors import NotFound
from webapp.infra.text.i18n import _

_WITH_OUTSIDERS = (ChannelKind.SESSION, ChannelKind.INVOKE)


def may_see(actor: Actor, scope: Scope, kind: str | None = None) -> bool:
    """Without `kind`, the question is about the scope's files and memory. No role opens what is personal."""
    if scope.project_id != actor.project_id:
        return False
    if scope.owner_id is not None:
        return scope.owner_id == actor.user_id
    return sees_outsiders(actor) or not (kind in _WITH_OUTSIDERS or scope.is_outside_user)


def condition(
    actor: Actor, kind: InstrumentedAttribute[str], sender_id: InstrumentedAttribute[int | None]
) -> ColumnElement[bool]:
    """`may_see` for the rows of one project. Only its owner sends anything in a personal chat."""
    shared = kind.not_in([ChannelKind.PERSONAL, *(() if sees_outsiders(actor) else _WITH_OUTSIDERS)])
    return shared | ((kind == ChannelKind.PERSONAL) & (sender_id == actor.user_id)) if actor.user_id else shared


def sees_outsiders(actor: Actor) -> bool:
    """Whether the actor may read what the users of other programs said to an agent."""
    return bool(actor.key_id) or actor.can(Right.WRITE_AGENTS)


def require(actor: Actor, channel: ChannelRef) -> None:
    if not may_see(actor, channel.scope, channel.kind):
        raise NotFound(_("There is no such chat."))


def right_to_change(scope: Scope) -> Right:
    """The right that changing a scope's files or memory takes, of somebody who sees them."""
    return Right.WRITE if scope.owner_id is None else Right.CHAT
