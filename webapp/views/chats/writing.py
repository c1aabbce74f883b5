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
from webapp.core.chats.channels import ChannelRef
from webapp.core.workspaces import intake
from webapp.infra.errors import Invalid
from webapp.infra.text.i18n import _
from webapp.views.chats.component import Chat, bp
from webapp.views.common import uploads
from webapp.views.common.base import needs, performs, read_form, redirect_page
from webapp.web.middleware import locale


class Draft(BaseModel):
    content: str = ""
    plan_first: bool = False
    reply_to: Uuid | None = None


@bp.post("/chats/<token>/messages")
@needs(Right.WRITE)
def send(token: str) -> Response:
    channel, draft = Chat.named(token).channel, read_form(Draft)
    once = tasks.idempotency_key()
    if not (once and intake.find_by_idempotency_key(g.actor, once)):  # a repeat would store its files again
        with uploads.stored(channel.scope, uploads.FOLDER) as paths:
            _dispatch(channel, draft, paths)
    return Response(status=204)


def _dispatch(channel: ChannelRef, draft: Draft, attachments: list[str]) -> None:
    content = draft.content or ", ".join(map(posixpath.basename, attachments))
    if not content:
        raise Invalid(_("Write a message first."), field="content")
    details: dict[str, Any] = {
        "mode": "plan" if draft.plan_first else None,
        "attachments": attachments,
        "zone": locale.zone(),
    }
    if channel.workspace_id:
        name = f"agent:{channel.agent_id}" if channel.agent_id else GROUP
        form = tasks.NewTask(
            workspace_id=channel.workspace_id, channel=name, content=content, reply_to=draft.reply_to, **details
        )
        tasks.create_task(g.actor, form)
    else:
        intake.accept(g.actor, channel, content, source="page", idempotency_key=tasks.idempotency_key(), **details)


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
