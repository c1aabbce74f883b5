"""A channel's events, live."""

import time
from collections.abc import Iterator
from typing import Any

from flask import Response, g
from pydantic import Field

from webapp.actions import plans as plan_actions
from webapp.actions.channels import LOG_TYPES, InChannel, log_of, names
from webapp.api.base import needs, read_query
from webapp.api.tasks.routes import bp
from webapp.core.accounts import tokens
from webapp.core.accounts.access import Right
from webapp.core.chats import channels, live, plans, tasks
from webapp.core.chats.deltas import Delta
from webapp.core.chats.events import Event, Kind
from webapp.core.chats.plans import Plan, PlanStatus
from webapp.core.chats.tasks import FINAL, Status
from webapp.infra import clock
from webapp.infra.errors import Unauthorized
from webapp.web import streams
from webapp.web.streams import frame

HEARTBEAT_SECONDS = 30
RECENT = 60 * clock.SECOND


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
        unsent += _just_missed(channel.id, newest, active)

    def allowed() -> bool:
        try:
            return tokens.read(token)[0].can(Right.READ)
        except Unauthorized:
            return False

    def frames() -> Iterator[bytes]:
        beat_at = time.monotonic()
        for batch in live.follow(channel.id, cursor, with_deltas=form.deltas, allowed=allowed):
            if time.monotonic() - beat_at >= HEARTBEAT_SECONDS:
                beat_at = time.monotonic()
                unsent.append(frame("heartbeat", {"timestamp": clock.iso(clock.now())}))
            yield b"".join([*unsent, *map(_frames_of, batch)]) or streams.COMMENT
            unsent.clear()

    return streams.respond(frames())


def _active(task: Any) -> dict[str, Any]:
    facts = {"task_id": task.id, "status": task.status, "mode": task.mode or "auto", "plan_id": task.plan_id}
    return facts | {"started_at": clock.iso(task.started_at)}


def _just_missed(channel_id: str, newest: int, active: list[dict[str, Any]]) -> Iterator[bytes]:
    """Clients dispatch first and subscribe second, and a quick task plans or ends in between."""
    if any(task["status"] == Status.PLANNING for task in active):
        yield from (frame("plan_pending", plan_actions.view_of(plan)) for plan in plans.waiting_in(channel_id))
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
    if item.kind == Kind.STATUS:
        status = item.data["status"]
        change = {"task_id": item.task_id, "status": status}
        if status in FINAL:
            return frame("status_changed", change) + _ending(item.task_id, status, item.text, item.id, item.id)
        return frame("status_changed", change, item.id)
    if item.kind == Kind.PLAN and item.data["change"] == PlanStatus.PROPOSED:
        return frame("plan_pending", plan_actions.view_of(Plan(**item.data["plan"])), item.id)
    return frame("log", log_of(item), item.id) if item.kind in LOG_TYPES else b""
