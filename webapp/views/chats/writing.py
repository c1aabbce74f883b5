"""Acting in a chat: sending, stopping, retrying, and answering plans. The stream shows what comes of each."""

import posixpath
from typing import Any

from flask import g, request, url_for
from pydantic import BaseModel
from werkzeug import Response

from webapp.actions import plans, tasks
from webapp.actions.base import Uuid
from webapp.actions.channels import GROUP
from webapp.core import intake
from webapp.core.access import Right
from webapp.core.channels import Place
from webapp.core.errors import Invalid
from webapp.core.i18n import _
from webapp.views import locale, uploads
from webapp.views.base import go, needs, performs, read_form
from webapp.views.chats.component import Chat, bp


class Draft(BaseModel):
    content: str = ""
    plan_first: bool = False
    reply_to: Uuid | None = None


@bp.post("/chats/<token>/messages")
@needs(Right.WRITE)
def send(token: str) -> Response:
    place, draft = Chat.named(token).place, read_form(Draft)
    once = tasks.idempotency_key()
    if not (once and intake.sent_under(g.actor, once)):  # a repeat would store its files again
        with uploads.stored(place.scope, uploads.FOLDER) as paths:
            _dispatch(place, draft, paths)
    return Response(status=204)


def _dispatch(place: Place, draft: Draft, attachments: list[str]) -> None:
    content = draft.content or ", ".join(map(posixpath.basename, attachments))
    if not content:
        raise Invalid(_("Write a message first."), field="content")
    details: dict[str, Any] = {
        "mode": "plan" if draft.plan_first else None,
        "attachments": attachments,
        "zone": locale.zone(),
    }
    if place.workspace_id:
        channel = f"agent:{place.agent_id}" if place.agent_id else GROUP
        form = tasks.NewTask(
            workspace_id=place.workspace_id, channel=channel, content=content, reply_to=draft.reply_to, **details
        )
        tasks.create_task(g.actor, form)
    else:
        intake.accept(g.actor, place, content, source="page", idempotency_key=tasks.idempotency_key(), **details)


@bp.post("/chats/tasks/<task_id>/stop")
@performs(tasks.cancel_task)
def stop(_stopped: tasks.TaskView) -> Response:
    return Response(status=204)


@bp.post("/chats/tasks/<task_id>/retry")
@performs(tasks.retry_task)
def retry(again: tasks.TaskView) -> Response:
    """A pane that shows one task would never show the new one, so it asks to be taken there."""
    return go(url_for("tasks.show", task_id=again["task_id"])) if "follow" in request.args else Response(status=204)


@bp.post("/chats/plans/<plan_id>")
@performs(plans.confirm_plan)
def decide(_decided: plans.Decided) -> Response:
    return Response(status=204)
