"""The installation's Telegram bot, and linking people's accounts to their chats with it."""

from typing import NamedTuple

from sqlalchemy import delete, select, update

from webapp.core.accounts import audit
from webapp.core.accounts.access import Actor, Right
from webapp.core.accounts.users import User
from webapp.core.messengers.tables import TelegramLink
from webapp.core.notify import outbox, targets
from webapp.core.notify.base import Target
from webapp.core.notify.outbox import Destination
from webapp.infra import clock, crypto, random_tokens
from webapp.infra.db import options, store
from webapp.infra.errors import Conflict
from webapp.infra.redis import job_queue
from webapp.infra.text import catalogues
from webapp.infra.text.i18n import _

OPTION = "telegram_bot"
REFUSED_OPTION = "telegram_token_refused"
LINK_MINUTES = 15


class Bot(NamedTuple):
    server: str
    encrypted_token: str
    username: str = ""

    def target(self, chat_id: int | None = None) -> Target:
        return Target("telegram", self.server, crypto.decrypt(self.encrypted_token), str(chat_id))


def find_bot() -> Bot | None:
    stored = options.get(OPTION)
    return Bot(*stored) if stored else None


def is_token_refused() -> bool:
    return bool(options.get(REFUSED_OPTION))


def report_token(bot: Bot, *, refused: bool) -> None:
    if refused != is_token_refused() and bot == find_bot():
        options.put(REFUSED_OPTION, refused)


def set_bot(actor: Actor, token: str, server: str = "") -> Bot:
    """Telegram is asked for the bot's name, so a wrong token is never stored."""
    actor.require(Right.WRITE_SYSTEM)
    target = targets.validate(Target("telegram", server, token, to="any"))
    chosen = Bot(target.url, crypto.encrypt(target.secret))
    chosen = chosen._replace(username=job_queue.call("telegram_username", **chosen._asdict()))
    _replace_bot(actor, chosen)
    return chosen


def remove_bot(actor: Actor) -> None:
    actor.require(Right.WRITE_SYSTEM)
    _replace_bot(actor, None)


def _replace_bot(actor: Actor, chosen: Bot | None) -> None:
    with store.transaction():
        # A bot can write only to people who have started it, so links do not carry over to another one.
        if (old := find_bot()) and not (chosen and chosen.username == old.username):
            store.execute(delete(TelegramLink))
            outbox.discard(Destination.TELEGRAM)
        options.put(REFUSED_OPTION, None)
        options.put(OPTION, list(chosen) if chosen else None)
        audit.record(actor, "telegram.changed", f"@{chosen.username}" if chosen else "off")


def invite(user: User) -> str:
    """A one-time link that opens the bot. It replaces any earlier one."""
    if not (current := find_bot()):
        raise Conflict(_("Telegram is not set up here yet. Ask an administrator to add a bot."))
    code = random_tokens.generate()
    values = {"code": random_tokens.digest(code), "code_expires_at": clock.now() + LINK_MINUTES * 60 * clock.SECOND}
    new = store.upsert(TelegramLink).values(user_id=user.id, **values)
    store.execute(new.on_conflict_do_update(index_elements=["user_id"], set_=values))
    return f"https://t.me/{current.username}?start={code}"


def is_anyone_invited() -> bool:
    return store.first(select(TelegramLink.user_id).where(TelegramLink.code_expires_at > clock.now())) is not None


def redeem(code: str, chat_id: int) -> None:
    """Links the chat that sent a code, and greets it. An unknown, used or expired code does nothing."""
    waiting = (TelegramLink.code == random_tokens.digest(code), TelegramLink.code_expires_at > clock.now())
    link = update(TelegramLink).where(*waiting).values(chat_id=chat_id, code=None, code_expires_at=None)
    with store.transaction():
        for (user_id,) in store.rows(link.returning(TelegramLink.user_id)):
            greeting = _("Your account is linked. News of the builds that you follow will arrive here.")
            language = store.first(select(User.language).filter_by(id=user_id))
            user = select(User.id).filter_by(id=user_id)
            outbox.add_for_users(Destination.TELEGRAM, user, catalogues.translate_to(greeting, language))


def is_linked(user: User) -> bool:
    return store.first(select(TelegramLink.chat_id).where(TelegramLink.user_id == user.id)) is not None


def unlink(user: User) -> None:
    with store.transaction():
        store.execute(delete(TelegramLink).filter_by(user_id=user.id))
        outbox.discard(Destination.TELEGRAM, user.id)
