"""A person links their account to Telegram."""

from typing import Any

from flask import Blueprint, Response, render_template, url_for

from webapp.actions.guard import require_user
from webapp.core.builds import telegram
from webapp.core.i18n import _
from webapp.views import once
from webapp.views.base import done, flash_conflict, signed_in

bp = Blueprint("telegram_link", __name__, url_prefix="/account/telegram")


@bp.get("")
@signed_in
def index() -> str:
    return render_template(
        "builds/telegram_link.html",
        bot=telegram.bot(),
        linked=telegram.is_linked(require_user()),
        link=once.recall(),
        minutes=telegram.LINK_MINUTES,
    )


@bp.post("")
@signed_in
@flash_conflict(".index")
def invite() -> Any:
    return once.show_once(telegram.invite(require_user()), url_for(".index"))


@bp.get("/progress")
@signed_in
def progress() -> Any:
    return (
        done(_("Telegram is linked."), url_for(".index"))
        if telegram.is_linked(require_user())
        else Response(status=204)
    )


@bp.post("/unlink")
@signed_in
def unlink() -> Any:
    telegram.unlink(require_user())
    return done(_("Telegram is unlinked."), url_for(".index"))
