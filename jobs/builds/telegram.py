"""Talks to Telegram: hears the codes of people who link their accounts, and sends what waits for them."""

import logging
import re
from typing import Any

from sqlalchemy import delete, func, select, update

from jobs.net import client
from jobs.net.guard import Rules
from jobs.notify import sending
from jobs.registry import every, job
from webapp.core.messengers import telegram
from webapp.core.messengers.tables import TelegramLink, TelegramMessage
from webapp.core.messengers.telegram import Bot
from webapp.core.notify.base import fields_of
from webapp.infra import clock
from webapp.infra.crypto import MASK
from webapp.infra.db import store
from webapp.infra.errors import Invalid, Problem, Upstream
from webapp.infra.redis import bus
from webapp.infra.text.i18n import _

PAUSE_SECONDS = 2
CALL_SECONDS = 15
RETRY = 60 * clock.SECOND
MAX_ATTEMPTS = 10

_START = re.compile(r"/start\s+([\w-]{1,64})")

log = logging.getLogger(__name__)


def _call(bot: Bot, method: str, **parameters: Any) -> Any:
    token = bot.target().secret
    url = f"{bot.server}/bot{token}/{method}"
    reply = client.request(
        Rules.for_service(bot.server), "POST", url, json=parameters, seconds=CALL_SECONDS, redirects=0
    )
    if (answer := fields_of(reply.text)).get("ok") is True:
        return answer["result"]
    if reply.status in (401, 404) and "description" in answer:
        raise Invalid(_("Telegram does not know this token. Copy it from BotFather again."), field="secret")
    said = str(answer.get("description", f"HTTP {reply.status}")).replace(token, MASK)
    raise Upstream(_("Telegram answered: %(answer)s", answer=said[:300]))


@job("telegram_username")
def username(**fields: str) -> str:
    bot = Bot(**fields)
    name = str(_call(bot, "getMe")["username"])
    if _call(bot, "getWebhookInfo").get("url"):  # Telegram would then refuse getUpdates
        raise Invalid(_("Another service already uses this bot. Make a new one with BotFather."), field="secret")
    return name


@every(PAUSE_SECONDS)
def tend() -> None:
    if bot := telegram.bot():
        if telegram.is_anyone_invited():
            _listen(bot)
        while _send_next(bot):
            pass


def _listen(bot: Bot) -> None:
    """Telegram keeps each update until a later offset is asked for, so a crash here loses no code."""
    with bus.best_effort():
        # It refuses a second reader, so the workers take turns.
        if not bus.client().set(f"{bus.PREFIX}telegram", 1, nx=True, ex=PAUSE_SECONDS):
            return
        try:
            updates = _call(bot, "getUpdates", allowed_updates=["message"])
            for update_ in updates:
                match update_.get("message"):
                    case {"text": str(text), "chat": {"id": int(chat_id), "type": "private"}}:
                        if start := _START.fullmatch(text.strip()):
                            telegram.redeem(start[1], chat_id)
            if updates:
                _call(bot, "getUpdates", offset=updates[-1]["update_id"] + 1, limit=1)
        except Problem as problem:
            log.warning("Cannot read the Telegram bot's messages: %s", problem.message)


def _send_next(bot: Bot) -> bool:
    """Says whether a message was due. Only each person's oldest can be, which keeps their messages in order."""
    oldest = select(func.min(TelegramMessage.id)).group_by(TelegramMessage.user_id)
    due = TelegramMessage.due_at <= clock.now()
    if not (message := store.first(select(TelegramMessage).where(due, TelegramMessage.id.in_(oldest)))):
        return False
    this = TelegramMessage.id == message.id
    later = {"due_at": clock.now() + RETRY * (message.attempts + 1), "attempts": message.attempts + 1}
    if not store.execute(update(TelegramMessage).where(this, due).values(**later)):
        return True
    try:
        if link := store.get(TelegramLink, message.user_id):
            sending.send(Rules.for_service(bot.server), bot.target(link.chat_id), message.text, pauses=(1.0,))
    except Problem as problem:
        log.warning("Cannot send a Telegram message: %s", problem.message)
        if isinstance(problem, Upstream) and later["attempts"] < MAX_ATTEMPTS:
            return True
    store.execute(delete(TelegramMessage).where(this))
    return True
