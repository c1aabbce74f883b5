"""The live page of a build, and the stream that keeps it current."""

from collections.abc import Iterator
from typing import Any

from flask import g, get_template_attribute, request, stream_with_context
from flask_babel import get_locale

from webapp.core.accounts.access import Right
from webapp.core.builds import catalog, commits, feed, history, runs, site
from webapp.core.builds.feed import Entry
from webapp.core.builds.public_events import PublicEvent
from webapp.core.chats import channels, events, plans
from webapp.core.chats.event_types import Event, Kind
from webapp.views.builds.base import authenticate_viewer, build_blueprint, render_page
from webapp.web import streams
from webapp.web.build_visits import wants_page
from webapp.web.guards import public

bp = build_blueprint("build_watch")


def serve_page_to_browsers() -> str | None:
    """The address that people share is also the API's, where programs get JSON."""
    if request.endpoint != "builds_api.show" or request.method == "OPTIONS" or not wants_page():
        return None
    authenticate_viewer((request.view_args or {})["slug"])
    return show()


@bp.get("/activity")
@public
def show() -> str:
    cursor = channels.last_event_id(g.viewer.build.channel.id)
    g.viewer = _reloaded_viewer()  # read after the cursor, so that the stream brings whatever this misses
    build, before = g.viewer.build, streams.cursor("before")
    entries, older = feed.page(build, before or cursor + 1)
    # A tool's result takes the place of its call.
    rows = {
        event.data.get("callId", (entry.id, event.name)): _row(entry, event)
        for entry in entries
        for event in entry.shown
    }
    return render_page(
        "live",
        rows=[row for row in rows.values() if row],
        brief=commits.scrubber(build).text(build.brief),
        older=older,
        cursor=None if before else cursor,
        plan=feed.plan(build),
        result=_result(build.head),
        waiting=_waiting_plan(),
    )


@bp.get("/live")
@public
def live() -> Any:
    return streams.respond(stream_with_context(_updates(streams.last_event_id() or streams.cursor("after"))))


def _updates(after: int) -> Iterator[bytes]:
    language, is_member = str(get_locale()), g.viewer.actor is not None
    for entries in feed.follow(g.viewer, after):
        frames = [_frame(entry, language) for entry in entries]
        if is_member and any(event.name == "status" for entry in entries for event in entry.shown):
            g.viewer = _reloaded_viewer()
            frames.append(streams.html_lines(_macro("controls_update")(_waiting_plan())) + b"\n")
        yield b"".join(frames) or streams.COMMENT
        if request.headers.get("X-Poll") == "1":
            return
    yield streams.frame("closed", None)


def _frame(entry: Entry, language: str) -> bytes:
    if language not in entry.rendered:
        html = "".join(_update(entry, event) for event in entry.shown)
        entry.rendered[language] = b"id: %d\n%s\n" % (entry.id, streams.html_lines(html))
    return bytes(entry.rendered[language])


def _update(entry: Entry, event: PublicEvent) -> str:
    result = _result(event.data["sha"]) if event.name == "commit" else None
    return str(_macro("update")(event, _row(entry, event), result))


def _row(entry: Entry, event: PublicEvent) -> Any:
    if (key := f"{get_locale()} {event.name}") not in entry.rendered:
        entry.rendered[key] = _macro("row")(event).strip()
    return entry.rendered[key]


def _result(sha: str | None) -> Any:
    project_id = g.viewer.build.project_id
    return _macro("result")(site.find(project_id, sha) is not None, sorted(history.tree_of(project_id, sha)))


def _waiting_plan() -> plans.Plan | None:
    waiting = plans.list_waiting(g.viewer.actor, g.viewer.build.channel.id) if g.viewer.can(Right.READ) else []
    return next((plan for plan in waiting if plan.task_id == g.viewer.build.run_id), None)


@bp.app_template_global()
def unfinished_run() -> Event | None:
    """For the build's people: the last event of a run that failed or was stopped. The feed omits its details."""
    run = runs.find_newest(g.viewer.build) if g.viewer.listing.status in ("failed", "cancelled") else None
    return (
        next(iter(Kind.STATUS.filter(events.since(run.channel_id, (run.last_event_id or 0) - 1, 1))), None)
        if run
        else None
    )


def _reloaded_viewer() -> catalog.Viewer:
    return g.viewer._replace(listing=catalog.get_by_project(g.viewer.build.project_id))


def _macro(name: str) -> Any:
    return get_template_attribute("builds/_parts.html", name)
