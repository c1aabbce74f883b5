"""Forwards Inbox items to the notify channels that ask for them."""

from sqlalchemy import select

from webapp.core.accounts import installation, projects
from webapp.core.accounts.access import Role
from webapp.core.accounts.members import Member
from webapp.core.accounts.users import User
from webapp.core.inbox.inbox import InboxItem
from webapp.core.notify import outbox
from webapp.core.notify.channels import NotifyChannel
from webapp.infra import clock
from webapp.infra.db import store
from webapp.infra.text import catalogues

MAX_TITLE = 400
REPEAT_WINDOW = 3600 * clock.SECOND


def forward_inbox_item(item: InboxItem) -> None:
    if item.user_id:  # for one person alone, or about their personal chat
        return
    subscribed = store.scalars(select(NotifyChannel.id).filter_by(project_id=item.project_id, gets_inbox=True))
    if not subscribed or (item.kind == "failure" and _is_a_repeat(item)):
        return
    title = catalogues.translate_to(item.title, _language_of(item.project_id))
    text = f"{projects.get(item.project_id).name}: {title[:MAX_TITLE]}\n{installation.public_url()}{item.link}"
    for channel_id in subscribed:
        outbox.add_notice(channel_id, text)


def _language_of(project_id: str) -> str | None:
    """A channel has many readers, so the first owner who has chosen a language decides."""
    owners = select(User.language).join(Member).where(Member.project_id == project_id, Member.role == Role.OWNER)
    return store.first(owners.where(User.language.is_not(None)).order_by(Member.created_at))


def _is_a_repeat(item: InboxItem) -> bool:
    """One cause, such as an empty account, can fail thousands of tasks."""
    alike = select(InboxItem.created_at).filter_by(project_id=item.project_id, user_id=None, wording=item.wording)
    last = store.first(alike.where(InboxItem.id < item.id).order_by(InboxItem.id.desc()))
    return last is not None and clock.now() - last < REPEAT_WINDOW
