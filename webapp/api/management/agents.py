"""/api/v1/agents, with the profiles and the runtime information that follow from them."""

from typing import Any

from flask import Response, g
from pydantic import BaseModel

from webapp.api.inputs import read_json
from webapp.api.policies import management_blueprint
from webapp.api.responses import ok
from webapp.core.accounts.access import Right
from webapp.core.agents import folders, paths, roster
from webapp.core.agents.tables import Agent
from webapp.core.authoring import browsing, drafts, form, memory_file
from webapp.core.authoring.warnings import ProjectResources
from webapp.core.providers import manage
from webapp.infra.db import store
from webapp.infra.errors import Invalid
from webapp.infra.text import i18n
from webapp.infra.text.i18n import _
from webapp.web.guards import needs

bp = management_blueprint("agents_api")


class NewAgent(BaseModel):
    name: str
    description: str | None = None
    provider: str | None = None
    model: str | None = None


class NewMain(BaseModel):
    agentMarkdown: str


class NewFiles(BaseModel):
    files: dict[str, str]


class DraftRequest(BaseModel):
    description: str


@bp.get("/info")
@needs(Right.READ_AGENTS)
def info() -> Response:
    return ok({"application": "crewhall", "providers": sorted(provider.name for provider in manage.list_all())})


@bp.get("/agents")
@bp.get("/profiles")
@needs(Right.READ_AGENTS)
def index() -> Response:
    known = ProjectResources(g.actor.project_id)
    return ok([_view(agent, known) for agent in store.scalars(roster.select_all(g.actor.project_id))])


@bp.post("/agents")
@needs(Right.WRITE_AGENTS)
def create() -> Response:
    body = read_json(NewAgent)
    paths.check_name(body.name)
    values = form.Values(
        description=body.description or "",
        instructions=f"You are a helpful assistant. {body.description or ''}",
        provider=body.provider or "",
        model=body.model or "",
        tools=list(form.DEFAULT_TOOLS),
    )
    return _respond_with(form.create(g.actor, body.name, values))


@bp.get("/agents/<name>")
@needs(Right.READ_AGENTS)
def show(name: str) -> Response:
    return _respond_with(roster.get_by_name(g.actor.project_id, name))


@bp.put("/agents/<name>")
@needs(Right.WRITE_AGENTS)
def update(name: str) -> Response:
    main = {paths.MAIN: read_json(NewMain).agentMarkdown.encode()}
    return _respond_with(folders.change(g.actor, name, lambda files: files | main))


@bp.delete("/agents/<name>")
@needs(Right.WRITE_AGENTS)
def archive(name: str) -> Response:
    folders.archive(g.actor, name)
    return ok()


@bp.get("/agents/<name>/memory")
@needs(Right.READ_AGENTS)
def memory(name: str) -> Response:
    return ok(memory_file.render(memory_file.list_entries(roster.get_by_name(g.actor.project_id, name))))


@bp.post("/agents/<name>/generate-files")
@needs(Right.WRITE_AGENTS)
def generate(name: str) -> Response:
    paths.check_name(name)
    return ok({"files": {paths.MAIN: drafts.make(g.actor, read_json(DraftRequest).description, name=name)}})


@bp.post("/agents/<name>/files")
@needs(Right.WRITE_AGENTS)
def save_files(name: str) -> Response:
    files = read_json(NewFiles).files
    if paths.MAIN not in map(paths.clean, files):
        raise Invalid(_("files: AGENT.md must be among them. To write one other file, use /workspace/file."))
    return _respond_with(browsing.save(g.actor, name, files))


def _respond_with(agent: Agent) -> Response:
    return ok(_view(agent, ProjectResources(agent.project_id)))


def _view(agent: Agent, known: ProjectResources) -> dict[str, Any]:
    provider, model = known.model_of(agent)
    return {
        "name": agent.name,
        "description": agent.description or None,
        "provider": provider,
        "model": model or None,
        "tools": agent.profile["tools"],
        "schedules": [
            {field: schedule[field] for field in ("id", "cron", "zone", "message")}
            | {"key": schedule["id"], "name": schedule["name"] or schedule["id"]}
            for schedule in agent.profile["schedules"]
        ],
        "skills": [skill["name"] for skill in agent.profile["skills"]],
        "id": agent.id,
        "title": agent.title or None,
        "version": agent.version,
        "warnings": [i18n.translate(warning) for warning in known.warnings(agent)],
    }
