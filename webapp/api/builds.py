"""The builds API: plain JSON under /projects and /tokens, for callers that send the sign-in cookie."""

from collections.abc import Iterator
from typing import Any

from flask import Response, request, send_file
from flask.typing import ResponseReturnValue
from pydantic import BaseModel, Field

from webapp.api.inputs import read_json
from webapp.api.responses import plain_error
from webapp.core.builds import catalog, commits, feed, history, milestones, public_events, runs, slugs
from webapp.core.builds.tables import Token
from webapp.infra import clock
from webapp.infra.errors import Problem
from webapp.web import csrf, error_pages, streams
from webapp.web.build_visits import visit, wants_page
from webapp.web.guards import public, require_user, signed_in
from webapp.web.policy import Policy, PolicyBlueprint


def _render_error(problem: Problem) -> ResponseReturnValue:
    return error_pages.render(problem) if wants_page() else plain_error(problem)


def _allow_reads_from_any_origin(response: Response) -> None:
    """Without Allow-Credentials, another origin reads only what a stranger can."""
    if request.method in csrf.SAFE_METHODS:
        response.headers.update({"Access-Control-Allow-Origin": "*", "Access-Control-Allow-Headers": "Last-Event-ID"})
        response.vary.add("Accept")


bp = PolicyBlueprint(
    "builds_api",
    Policy(
        authenticate=None,
        check_csrf=csrf.require_same_origin,
        render_error=_render_error,
        uses_sign_in_cookie=True,
        add_cors_headers=_allow_reads_from_any_origin,
        roots=("projects", "tokens"),
    ),
)


class Claim(BaseModel):
    slug: str


class NewBuild(BaseModel):
    slug: str = Field(alias="tokenSlug")
    title: str
    brief: str
    template: str = Field(alias="agentTemplate")
    private: bool = False


class Start(BaseModel):
    message: str | None = None


@bp.post("/tokens")
@signed_in
def claim_token() -> Any:
    slug = slugs.claim(user := require_user(), read_json(Claim).slug)
    return next(_token(*row) for row in slugs.list_for(user) if row.Token.slug == slug)


@bp.get("/tokens")
@signed_in
def list_tokens() -> Any:
    return {"tokens": [_token(*row) for row in slugs.list_for(require_user())]}


@bp.post("/projects")
@signed_in
def create() -> Any:
    new = read_json(NewBuild)
    return _build(
        catalog.create(require_user(), new.title, new.brief, new.template, public=not new.private, slug=new.slug)
    )


@bp.get("/projects/<slug>")
@public
def show(slug: str) -> Any:
    """A browser never gets here: `views.builds.watch` gives it the live page."""
    return _build(visit(slug).listing)


@bp.post("/projects/<slug>/start")
@signed_in
def start(slug: str) -> Any:
    viewer = visit(slug)
    message = read_json(Start).message
    return {"runId": runs.public_id(runs.start(viewer.member(), viewer.build, message or "").id)}


@bp.post("/projects/<slug>/stop")
@signed_in
def stop(slug: str) -> Any:
    viewer = visit(slug)
    runs.stop(viewer.member(), viewer.build)
    return _build(catalog.get(slug))


@bp.post("/projects/<slug>/subscribe")
@signed_in
def subscribe(slug: str) -> Any:
    milestones.subscribe(require_user(), visit(slug).build.project_id)
    return {"subscribed": True}


@bp.delete("/projects/<slug>/subscribe")
@signed_in
def unsubscribe(slug: str) -> Any:
    """It works also for someone who may no longer see the build."""
    milestones.unsubscribe(require_user(), catalog.get(slug).build.project_id)
    return {"subscribed": False}


@bp.get("/projects/<slug>/archive.zip")
@signed_in
def archive(slug: str) -> Response:
    viewer = visit(slug)
    project_id, name = viewer.member().project_id, viewer.build.slug
    tree = history.tree_of(project_id, viewer.build.head)
    zipped = history.archive(project_id, tree, name)
    return send_file(zipped, "application/zip", as_attachment=True, download_name=f"{name}.zip")


@bp.get("/projects/<slug>/stream")
@public
def stream(slug: str) -> Response:
    viewer, after = visit(slug), streams.last_event_id()
    return streams.respond(_frames(viewer, feed.start_of_newest_run(viewer.build) if after is None else after))


def _frames(viewer: catalog.Viewer, after: int) -> Iterator[bytes]:
    for entries in feed.follow(viewer, after):
        yield b"".join(map(_frame, entries)) or streams.COMMENT


def _frame(entry: feed.Entry) -> bytes:
    if "api" not in entry.rendered:
        event = next((event for event in entry.shown if event.name in public_events.PUBLIC_NAMES), None)
        entry.rendered["api"] = streams.frame(event.name, event.data, entry.id) if event else b""
    return bytes(entry.rendered["api"])


def _project_id(project_id: str) -> str:
    return f"prj_{project_id.replace('-', '')}"


def _token(token: Token, project_id: str | None) -> dict[str, Any]:
    return {
        "slug": token.slug,
        "projectId": project_id and _project_id(project_id),
        "createdAt": clock.iso(token.created_at, "seconds"),
    }


def _build(listing: catalog.BuildInfo) -> dict[str, Any]:
    build = listing.build
    return {
        "id": _project_id(build.project_id),
        "slug": build.slug,
        "tokenSlug": build.slug,
        "title": listing.title,
        "brief": commits.scrubber(build).text(build.brief),
        "agentTemplate": build.template,
        "private": not listing.is_public,
        "status": listing.status,
        "runId": build.run_id and runs.public_id(build.run_id),
        "createdAt": clock.iso(build.created_at, "seconds"),
    }
