"""Reading a chat: its live stream, older turns, a step's details, and names to mention."""

import contextlib
import time
from collections.abc import Iterator

from flask import Response, current_app, g, get_template_attribute, render_template, request
from sqlalchemy import func

from webapp.core.accounts import projects, sign_ins
from webapp.core.accounts.access import Right
from webapp.core.agents import roster
from webapp.core.agents.tables import Agent
from webapp.core.chats import channels, live, transcript
from webapp.core.chats.deltas import Delta
from webapp.core.chats.event_types import Event, Kind
from webapp.core.chats.tasks import FINAL, Status
from webapp.infra.db import store
from webapp.infra.db.columns import storable
from webapp.infra.errors import NotFound
from webapp.views.chats.component import Chat, bp
from webapp.web import streams
from webapp.web.guards import needs

# Each update resends a whole answer or turn, so a token bucket makes large ones less frequent.
BYTES_A_SECOND = 100_000
LONGEST_PAUSE = 1.0
BURST_SECONDS = 5.0  # short turns in a row never wait


@bp.get("/chats/<token>/stream")
@needs(Right.READ)
def stream(token: str) -> Response:
    after = streams.last_event_id() or streams.cursor("after")
    polls = request.headers.get("X-Poll") == "1"
    return streams.respond(
        _frames(Chat.from_token(token), _LazyRequestContext(), after, streams.cursor("floor"), polls)
    )


@bp.get("/chats/<token>/older")
@needs(Right.READ)
def older(token: str) -> str:
    chat, versions_of = Chat.from_token(token), storable(request.args.get("versions_of", "")) or None
    turns, more = transcript.page(chat.channel.id, streams.cursor("before"), versions_of=versions_of)
    return render_template("chat/_turns.html", chat=chat, turns=turns, more=more, versions_of=versions_of)


@bp.get("/chats/<token>/step")
@needs(Right.READ)
def details(token: str) -> str:
    step = transcript.step(Chat.from_token(token).channel.id, streams.cursor("event"), streams.cursor("result"))
    return render_template("chat/_details.html", step=step)


@bp.get("/chats/names")
@needs(Right.READ_AGENTS)
def names() -> str:
    """The shortest name comes first, so that one typed in full is the one that Enter picks."""
    typed = storable(request.args.get("q", "")[:100])
    fits = Agent.name.icontains(typed, autoescape=True) | Agent.title.icontains(typed, autoescape=True)
    closest = roster.select_all(g.project.id).where(fits).order_by(None).order_by(func.length(Agent.name), Agent.name)
    agents = store.scalars(closest.limit(6))
    return render_template("chat/_names.html", agents=agents)


class _LazyRequestContext(contextlib.ExitStack):
    """The request's context, which templates need. It is most of a stream's memory, so an idle stream closes it."""

    def __init__(self) -> None:
        super().__init__()
        self.app, self.environ = current_app._get_current_object(), request.environ  # type: ignore[attr-defined]
        self.actor, self.is_open = g.actor, False

    def set_open(self, needed: bool) -> None:
        if needed and not self.is_open:
            self.enter_context(self.app.request_context(self.environ))
            g.project = projects.get(self.actor.project_id)
            g.actor = self.actor
        elif not needed:
            self.close()
        self.is_open = needed


def _frames(chat: Chat, context: _LazyRequestContext, after: int, floor: int, polls: bool) -> Iterator[bytes]:
    actor, next_send_at = context.actor, 0.0
    batches = live.follow(chat.channel.id, after, with_deltas=True, allowed=lambda: sign_ins.still_allowed(actor))
    with contextlib.closing(batches), context, contextlib.suppress(NotFound):  # the project may be deleted
        for batch in batches:
            if channels.floor_of(chat.channel.id) > floor:  # deleted since the page was loaded
                context.set_open(True)
                yield streams.html_lines(render_template("chat/_deleted.html")) + b"\n"
                return
            context.set_open(bool(batch))
            frames = _update(chat, batch) if batch else b""
            yield frames or streams.COMMENT
            if polls:
                return
            now = time.monotonic()
            next_send_at = max(next_send_at, now - BURST_SECONDS) + min(len(frames) / BYTES_A_SECOND, LONGEST_PAUSE)
            if next_send_at > now:
                time.sleep(next_send_at - now)


def _update(chat: Chat, batch: list[live.Item]) -> bytes:
    stored = [item for item in batch if isinstance(item, Event)]
    shown = [event for event in stored if chat.task_id in (None, event.task_id)]
    retried = (event.data.get("retry_of") for event in Kind.QUESTION.filter(stored))
    changed = list(
        {event.task_id for event in shown} | {each for each in retried if each and chat.task_id in (None, each)}
    )
    latest_deltas = {item.call.task_id: item for item in batch if isinstance(item, Delta)}
    html = get_template_attribute("chat/_update.html", "draw_update")(
        chat=chat,
        turns=transcript.turns(chat.channel.id, changed) if changed else [],
        new={event.task_id for event in shown if Kind.QUESTION.matches(event)},
        deltas=[
            delta
            for task_id, delta in latest_deltas.items()
            if task_id not in changed and chat.task_id in (None, task_id)
        ],
    )
    lines = [streams.html_lines(html)] if html.strip() else []
    lines += [b"id: %d\n" % stored[-1].id] if stored else []
    for event in shown:
        if Kind.STATUS.matches(event) and event.data["status"] in (*FINAL, Status.PLANNING):
            lines.append(f"\nevent: settled\ndata: {event.task_id}\n".encode())
    return b"".join([*lines, b"\n"]) if lines else b""
