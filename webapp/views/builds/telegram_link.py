"""A person links their account to Telegram."""

from typing import Any

from flask import Response, render_template, url_for

from webapp.core.messengers import telegram
from webapp.infra.text.i18n import _
from webapp.views.common import once
from webapp.views.common.blueprints import page_blueprint
from webapp.views.common.flashes import flash_conflict, redirect_success
from webapp.web.guards import require_user, signed_in

bp = page_blueprint("telegram_link", "/account/telegram")


@bp.get("")
@signed_in
def index() -> str:
    return render_template(
        "builds/telegram_link.html",
        bot=telegram.find_bot(),
        refused=telegram.is_token_refused(),
        linked=telegram.is_linked(require_user()),
        link=once.pop(),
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
        redirect_success(_("Telegram is linked."), url_for(".index"))
        if telegram.is_linked(require_user())
        else Response(status=204)
    )


@bp.post("/unlink")
@signed_in
def unlink() -> Any:
    telegram.unlink(require_user())
    return redirect_success(_("Telegram is unlinked."), url_for(".index"))
