"""An administrator sets up the installation's Telegram bot."""

from typing import Any

from flask import g, render_template, url_for
from pydantic import BaseModel

from webapp.core.messengers import telegram
from webapp.infra.text.i18n import _
from webapp.views.common.blueprints import admin_blueprint
from webapp.views.common.flashes import redirect_success
from webapp.views.common.forms import read_form, redisplay

bp = admin_blueprint("telegram")


class BotForm(BaseModel):
    secret: str
    url: str = ""


@bp.get("/telegram")
def index() -> str:
    return render_template("builds/telegram_bot.html", bot=telegram.find_bot(), refused=telegram.is_token_refused())


@bp.post("/telegram")
@redisplay(index)
def save() -> Any:
    form = read_form(BotForm)
    bot = telegram.set_bot(g.actor, form.secret, form.url)
    return redirect_success(_("The bot @%(name)s is connected.", name=bot.username), url_for(".index"))


@bp.post("/telegram/remove")
def remove() -> Any:
    telegram.remove_bot(g.actor)
    return redirect_success(_("The bot is disconnected."), url_for(".index"))
