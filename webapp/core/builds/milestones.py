"""Following a build: its milestones reach each follower's Inbox, and their Telegram once they have linked it."""

from sqlalchemy import delete, exists, select, true

from webapp.core.accounts import installation
from webapp.core.accounts.members import Member
from webapp.core.accounts.users import User
from webapp.core.builds import catalog
from webapp.core.builds.tables import Subscription
from webapp.core.chats import tasks
from webapp.core.chats.plans import Plan
from webapp.core.chats.tasks import Source, Status
from webapp.core.inbox.inbox import InboxItem
from webapp.core.messengers.tables import TelegramLink
from webapp.core.notify import outbox
from webapp.core.notify.outbox import Destination
from webapp.infra import clock
from webapp.infra.db import store
from webapp.infra.text import catalogues, i18n
from webapp.infra.text.i18n import _


def subscribe(user: User, project_id: str) -> None:
    store.execute(store.upsert(Subscription).values(project_id=project_id, user_id=user.id).on_conflict_do_nothing())


def unsubscribe(user: User, project_id: str) -> None:
    store.execute(delete(Subscription).filter_by(project_id=project_id, user_id=user.id))


def is_subscribed(user: User, project_id: str) -> bool:
    return store.find(Subscription, (project_id, user.id)) is not None


def started(listing: catalog.BuildInfo) -> None:
    _notify_followers(listing, _("“%(title)s” has started.", title=listing.title))


def planned(plan: Plan) -> None:
    """The engine sends the signal for a plan that waits, and a build's run calls this for one that goes ahead."""
    if plan.call is None and tasks.reload(plan.task_id).source == Source.BUILD:
        listing = catalog.get_by_project(plan.project_id)
        text = _("“%(title)s” has a plan.", title=listing.title)
        _notify_followers(
            listing, text if plan.revision == 1 else _("“%(title)s” has a new plan.", title=listing.title)
        )


def ended(listing: catalog.BuildInfo) -> None:
    if listing.status == Status.COMPLETED:
        _notify_followers(listing, _("“%(title)s” has finished.", title=listing.title))
    elif listing.status == Status.FAILED:
        _notify_followers(listing, _("“%(title)s” has failed.", title=listing.title))
    elif listing.status == Status.CANCELLED:
        _notify_followers(listing, _("“%(title)s” was stopped.", title=listing.title))


def _notify_followers(listing: catalog.BuildInfo, text: str) -> None:
    """A few statements, however many people follow. Those who may no longer see the build hear nothing."""
    project_id = listing.build.project_id
    belongs = User.is_admin | exists().where(Member.project_id == project_id, Member.user_id == User.id)
    followers = select(User.id).join(Subscription).where(Subscription.project_id == project_id)
    followers = followers.where(User.disabled_at.is_(None), true() if listing.is_public else belongs)
    item = {"project_id": project_id, "kind": "milestone", "wording": i18n.pack(text), "link": listing.path}
    store.insert_for_each(InboxItem, "user_id", followers, **item, admins_only=False, created_at=clock.now())
    linked = followers.join(TelegramLink).where(TelegramLink.chat_id.is_not(None))
    link = installation.public_url() + listing.path
    for language in store.scalars(linked.with_only_columns(User.language).distinct()):
        readers = linked.where(User.language == language)
        outbox.add_for_users(Destination.TELEGRAM, readers, f"{catalogues.translate_to(text, language)}\n{link}")
