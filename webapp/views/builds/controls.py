"""What the people of a build, and its followers, can change."""

from typing import Any, Literal

from flask import g, render_template, url_for
from pydantic import BaseModel

from webapp.core.accounts.access import Right
from webapp.core.admin import project_deletion
from webapp.core.builds import catalog, milestones, needs, runs
from webapp.core.chats import tasks
from webapp.core.inbox import inbox
from webapp.core.messengers import telegram
from webapp.infra.errors import Invalid
from webapp.infra.text.i18n import _
from webapp.views.builds import watch
from webapp.views.builds.base import build_blueprint, render_page
from webapp.views.common.flashes import redirect_success
from webapp.views.common.forms import read_form, redisplay
from webapp.web.guards import require_user, signed_in
from webapp.web.htmx import redirect_page

bp = build_blueprint("build_controls")


class FollowUp(BaseModel):
    message: str = ""


class Sharing(BaseModel):
    visibility: Literal["public", "private"]
    listed: bool = False


@bp.post("/run")
@signed_in
@redisplay(watch.show)
def start() -> Any:
    member, message = g.viewer.member(), read_form(FollowUp).message
    member.require(Right.MANAGE)
    if not message and g.viewer.listing.status not in ("idle", "running"):  # the brief would undo later changes
        raise Invalid(_("Say what should change."), field="message")
    runs.start(member, g.viewer.build, message)
    return redirect_page(g.viewer.listing.path)


@bp.post("/again/<task_id>")
@signed_in
@redisplay(lambda task_id: watch.show())
def retry(task_id: str) -> Any:
    member = g.viewer.member()
    member.require(Right.MANAGE)
    runs.retry(member, tasks.get(member, task_id))
    inbox.resolve(task_id)
    return redirect_page(g.viewer.listing.path)


@bp.post("/halt")
@signed_in
def stop() -> Any:
    runs.stop(g.viewer.member(), g.viewer.build)
    return redirect_page(g.viewer.listing.path)


@bp.get("/needs")
@signed_in
def list_needs() -> str:
    g.viewer.member()
    return render_template("builds/_needs.html", needs=needs.list_for(g.viewer.build))


@bp.post("/needs")
@signed_in
def allow_needs() -> Any:
    needs.allow(g.viewer.member(), g.viewer.build)
    return redirect_success(_("Allowed, for this build only."), g.viewer.listing.path)


@bp.post("/follow")
@signed_in
def follow() -> Any:
    milestones.subscribe(user := require_user(), g.viewer.build.project_id)
    if telegram.find_bot() and not telegram.is_linked(user):
        return redirect_success(
            _("You follow this build. Link Telegram to get its news there too."), url_for("telegram_link.index")
        )
    return redirect_success(_("You follow this build. Its news will reach your Inbox."), g.viewer.listing.path)


@bp.post("/unfollow")
@signed_in
def unfollow() -> Any:
    milestones.unsubscribe(require_user(), g.viewer.build.project_id)
    return redirect_success(_("You no longer follow this build."), g.viewer.listing.path)


@bp.get("/settings")
@signed_in
def settings() -> str:
    g.viewer.member().require(Right.MANAGE)
    return render_page("settings")


@bp.post("/settings")
@signed_in
@redisplay(settings)
def save() -> Any:
    g.viewer.member().require(Right.MANAGE)
    form = read_form(Sharing)
    catalog.publish(g.viewer.member(), public=form.visibility == "public", listed=form.listed)
    return redirect_success(_("The settings are saved."), url_for(".settings"))


@bp.post("/delete")
@signed_in
def delete() -> Any:
    project_deletion.delete_project(g.viewer.member())
    return redirect_success(
        _("%(name)s is deleted. Its data is being erased from the server.", name=g.viewer.listing.title),
        url_for("builds.index"),
    )
