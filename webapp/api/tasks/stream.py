"""A channel's events, live."""

import time
from collections.abc import Iterator
from typing import Any

from flask import Response, g
from pydantic import Field

from webapp.actions import plans as plan_actions
from webapp.actions.channels import LOG_TYPES, InChannel, log_of, names
from webapp.api import policies
from webapp.api.inputs import read_query
from webapp.api.tasks import routes
from webapp.core.accounts import tokens
from webapp.core.accounts.access import Actor, Right
from webapp.core.chats import channels, live, plans, tasks
from webapp.core.chats.deltas import Delta
from webapp.core.chats.event_types import Event, Kind
from webapp.core.chats.plans import Plan, PlanStatus
from webapp.core.chats.tasks import FINAL, ActiveTask, Status
from webapp.infra import clock
from webapp.infra.errors import Unauthorized
from webapp.web import streams
from webapp.web.guards import needs
from webapp.web.policy import PolicyBlueprint
from webapp.web.streams import frame

HEARTBEAT_SECONDS = 30
RECENT = 60 * clock.SECOND

bp = PolicyBlueprint("tasks_stream", policies.STREAM_WITH_TOKEN, routes.bp.url_prefix)


class StreamQuery(InChannel):
    deltas: bool = Field(False, description="Adds `delta` events, which carry an answer's words as they are written.")


@bp.get("/channels/stream")
@needs(Right.READ)
def channel_stream() -> Response:
    """Follow a channel

    Server-sent events: `connected`, `status_changed`, `log`, `plan_pending`, `completed`, `failed`, `cancelled`,
    `delta` and `heartbeat`. The token may also be sent as `?token=`. `Last-Event-ID` replays what was missed.
    """
    form, token, resumes_at = read_query(StreamQuery), g.token, streams.last_event_id()
    channel = form.readable(g.actor.project_id)
    newest = channels.last_event_id(channel.id)
    cursor = newest if resumes_at is None else min(resumes_at, newest)
    active = [_active(task) for task in tasks.active_in(channel.id)] if newest else []
    unsent = [frame("connected", {**names(form, channel), "active_tasks": active})]
    unsent += (frame("status_changed", task) for task in active)
    if resumes_at is None and newest:
        unsent += _recent_frames(g.actor, channel.id, newest, active)

    def allowed() -> bool:
        try:
            return tokens.read(token)[0].can(Right.READ)
        except Unauthorized:
            return False

    def frames() -> Iterator[bytes]:
        last_heartbeat = time.monotonic()
        for batch in live.follow(channel.id, cursor, with_deltas=form.deltas, allowed=allowed):
            if time.monotonic() - last_heartbeat >= HEARTBEAT_SECONDS:
                last_heartbeat = time.monotonic()
                unsent.append(frame("heartbeat", {"timestamp": clock.iso(clock.now())}))
            yield b"".join([*unsent, *map(_frames_of, batch)]) or streams.COMMENT
            unsent.clear()

    return streams.respond(frames())


def _active(task: ActiveTask) -> dict[str, Any]:
    facts = {"task_id": task.id, "status": task.status, "mode": task.mode or "auto", "plan_id": task.plan_id}
    return facts | {"started_at": clock.iso(task.started_at)}


def _recent_frames(actor: Actor, channel_id: str, newest: int, active: list[dict[str, Any]]) -> Iterator[bytes]:
    """Clients dispatch first and subscribe second, and a quick task plans or ends in between."""
    if any(task["status"] == Status.PLANNING for task in active):
        yield from (frame("plan_pending", plan_actions.view_of(plan)) for plan in plans.list_waiting(actor, channel_id))
    for task in tasks.ended_between(channel_id, clock.now() - RECENT, newest):
        yield _ending(task.id, task.status, task.result_summary, task.last_event_id)


def _ending(task_id: str, status: str, summary: str, at: int, event_id: int | None = None) -> bytes:
    facts = {"task_id": task_id, "status": status, "result_summary": summary, "completed_at": clock.iso(at)}
    return frame(status, facts, event_id)


def _frames_of(item: Event | Delta) -> bytes:
    if isinstance(item, Delta):
        return frame(
            "delta", {"task_id": item.call.task_id, "text": item.text} | ({"reset": True} if item.reset else {})
        )
    if Kind.STATUS.matches(item):
        status = item.data["status"]
        change = {"task_id": item.task_id, "status": status}
        if status in FINAL:
            return frame("status_changed", change) + _ending(item.task_id, status, item.text, item.id, item.id)
        return frame("status_changed", change, item.id)
    if Kind.PLAN.matches(item) and item.data["change"] == PlanStatus.PROPOSED:
        return frame("plan_pending", plan_actions.view_of(Plan(**item.data["plan"])), item.id)
    return frame("log", log_of(item), item.id) if item.kind in LOG_TYPES else b""
