"""An administrator sets up the installation's Telegram bot."""

from typing import Any

from flask import g, render_template, url_for
from pydantic import BaseModel

from webapp.core.builds import telegram
from webapp.core.i18n import _
from webapp.views.base import admin_blueprint, done, read_form, redisplay

bp = admin_blueprint("telegram")


class BotForm(BaseModel):
    secret: str
    url: str = ""


@bp.get("/telegram")
def index() -> str:
    return render_template("builds/telegram_bot.html", bot=telegram.bot())


@bp.post("/telegram")
@redisplay(index)
def save() -> Any:
    form = read_form(BotForm)
    bot = telegram.set_bot(g.actor, form.secret, form.url)
    return done(_("The bot @%(name)s is connected.", name=bot.username), url_for(".index"))


@bp.post("/telegram/remove")
def remove() -> Any:
    telegram.remove_bot(g.actor)
    return done(_("The bot is disconnected."), url_for(".index"))
