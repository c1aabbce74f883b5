"""Talks to Telegram: reads the codes of people who link their accounts, and sends them messages."""

import contextlib
import logging
import re
from typing import Any

from jobs.net import client
from jobs.net.guard import Rules
from jobs.notify import sending
from jobs.registry import every, job
from webapp.core.messengers import telegram
from webapp.core.messengers.tables import TelegramLink
from webapp.core.messengers.telegram import Bot
from webapp.core.notify.base import parse_json_object
from webapp.core.notify.outbox import OutboxMessage
from webapp.infra.crypto import MASK
from webapp.infra.db import store
from webapp.infra.errors import Invalid, Problem, Upstream
from webapp.infra.redis import bus
from webapp.infra.text import masking
from webapp.infra.text.i18n import _

POLL_SECONDS = 2
CALL_SECONDS = 15
_START = re.compile(r"/start\s+([\w-]{1,64})")

log = logging.getLogger(__name__)


def _call(bot: Bot, method: str, **parameters: Any) -> Any:
    token = bot.target().secret
    url = f"{bot.server}/bot{token}/{method}"
    reply = client.request(
        Rules.for_service(bot.server), "POST", url, json=parameters, seconds=CALL_SECONDS, redirects=0
    )
    if (answer := parse_json_object(reply.text)).get("ok") is True:
        telegram.report_token(bot, refused=False)
        return answer["result"]
    if reply.status in (401, 404) and "description" in answer:
        telegram.report_token(bot, refused=True)
        raise Invalid(_("Telegram does not know this token. Copy it from BotFather again."), field="secret")
    said = masking.mask_echo(str(answer.get("description", f"HTTP {reply.status}")), [token], MASK)
    raise Upstream(_("Telegram answered: %(answer)s", answer=said[:300]))


@job("telegram_username")
def username(**fields: str) -> str:
    bot = Bot(**fields)
    name = str(_call(bot, "getMe")["username"])
    if _call(bot, "getWebhookInfo").get("url"):  # Telegram would then refuse getUpdates
        raise Invalid(_("Another service already uses this bot. Make a new one with BotFather."), field="secret")
    return name


@every(POLL_SECONDS)
def poll() -> None:
    if (bot := telegram.find_bot()) and telegram.is_anyone_invited():
        _listen(bot)


def _listen(bot: Bot) -> None:
    """Telegram keeps each update until a later offset is asked for, so a crash here loses no code."""
    with bus.best_effort():
        # Telegram refuses a second reader, so one worker at a time holds this lock.
        if not bus.client().set(f"{bus.PREFIX}telegram", 1, nx=True, ex=POLL_SECONDS):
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


def send(message: OutboxMessage) -> None:
    bot, link = telegram.find_bot(), store.find(TelegramLink, message.user_id)
    if not (bot and link):
        return
    try:
        sending.send(Rules.for_service(bot.server), bot.target(link.chat_id), message.text, pauses=())
    except Problem as problem:
        log.warning("Cannot send a Telegram message: %s", problem.message)
        if not isinstance(problem, Upstream):
            check_token()
        if telegram.is_token_refused():  # the message waits for a new token
            raise Upstream(problem.message) from None
        raise


@every(3600)
def check_token() -> None:
    if bot := telegram.find_bot():
        with contextlib.suppress(Problem):
            _call(bot, "getMe")
