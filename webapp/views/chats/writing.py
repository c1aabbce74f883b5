"""Acting in a chat: sending, stopping, retrying, and answering plans. The stream shows what comes of each."""

import posixpath
from typing import Any

from flask import g, request, url_for
from pydantic import BaseModel
from werkzeug import Response

from webapp.actions import plans, tasks
from webapp.actions.base import Uuid
from webapp.actions.channels import GROUP
from webapp.core.accounts.access import Right
from webapp.core.chats import personal
from webapp.core.chats.channels import ChannelRef
from webapp.core.chats.tasks import Source
from webapp.core.workspaces import intake
from webapp.infra.errors import Invalid
from webapp.infra.text.i18n import _
from webapp.views.chats.component import Chat, bp, url_of
from webapp.views.common import uploads
from webapp.views.common.actions import performs
from webapp.views.common.forms import read_form
from webapp.web.guards import needs
from webapp.web.htmx import redirect_page
from webapp.web.idempotency import idempotency_key
from webapp.web.middleware import locale
from webapp.web.middleware.limits import takes_uploads


class Draft(BaseModel):
    content: str = ""
    plan_first: bool = False
    reply_to: Uuid | None = None


@bp.post("/chats/<token>/messages")
@needs(Right.CHAT)
@takes_uploads
def send(token: str) -> Response:
    channel, draft = Chat.from_token(token).channel, read_form(Draft)
    key = idempotency_key()
    if request.files and channel.scope.owner_id:
        personal.require_not_deleted(channel)  # or storing the files would bring its folder back
    if not (earlier := key and intake.find_by_idempotency_key(g.actor, key)):  # a repeat would store its files again
        with uploads.stored(channel.scope, uploads.FOLDER) as paths:
            _dispatch(channel, draft, paths, key)
    elif earlier.channel_id != channel.id:  # "New chat" was loaded again, and the first try had arrived after all
        return Response(status=204, headers={"HX-Redirect": url_of(earlier)})
    return Response(status=204)


def _dispatch(channel: ChannelRef, draft: Draft, attachments: list[str], key: str | None) -> None:
    content = draft.content or ", ".join(map(posixpath.basename, attachments))
    if not content:
        raise Invalid(_("Write a message first."), field="content")
    details: dict[str, Any] = {
        "mode": "plan" if draft.plan_first else None,
        "attachments": attachments,
        "zone": locale.zone(),
        "reply_to": draft.reply_to,
    }
    if channel.workspace_id:
        name = f"agent:{channel.agent_id}" if channel.agent_id else GROUP
        form = tasks.NewTask(workspace_id=channel.workspace_id, channel=name, content=content, **details)
        tasks.create_task(g.actor, form, key)
    else:
        intake.accept(g.actor, channel, content, source=Source.PAGE, idempotency_key=key, **details)


@bp.post("/chats/tasks/<task_id>/stop")
@performs(tasks.cancel_task)
def stop(_stopped: tasks.TaskView) -> Response:
    return Response(status=204)


@bp.post("/chats/tasks/<task_id>/retry")
@performs(tasks.retry_task)
def retry(again: tasks.TaskView) -> Response:
    """A pane that shows one task would never show the new one, so it asks to be taken there."""
    return (
        redirect_page(url_for("tasks.show", task_id=again["task_id"]))
        if "follow" in request.args
        else Response(status=204)
    )


@bp.post("/chats/plans/<plan_id>")
@performs(plans.confirm_plan)
def decide(_decided: plans.Decided) -> Response:
    return Response(status=204)
