"""/api/v1/sessions, an agent's console session, and `invoke`."""

from typing import Annotated, Any, Literal

from flask import Response, g
from pydantic import BaseModel, BeforeValidator, Field, StringConstraints

from webapp.api.inputs import read_json, read_query
from webapp.api.policies import management_blueprint
from webapp.api.responses import ok
from webapp.core.accounts.access import Right
from webapp.core.chats.event_types import Event, Kind
from webapp.core.files.scopes import DEFAULT_USER
from webapp.core.workspaces import sessions
from webapp.core.workspaces.sessions import Session
from webapp.infra import clock
from webapp.infra.db import store
from webapp.web.guards import needs

bp = management_blueprint("sessions_api")

MAX_CONTENT = 32_768
FAILED_TOOL = "工具执行失败: "  # clients tell a failure by this start
_ROLES: dict[str, str] = {Kind.QUESTION: "user", Kind.TOOL_RESPONSE: "tool"}


class Message(BaseModel):
    content: str = Field(min_length=1, max_length=MAX_CONTENT)


class NewSession(BaseModel, coerce_numbers_to_str=True):
    profile: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
    userId: str | None = None


class Filter(BaseModel):
    status: Annotated[Literal["active", "archived"], BeforeValidator(str.lower)] = "active"


@bp.post("/agents/<name>/invoke")
@needs(Right.WRITE_AGENTS)
def invoke(name: str) -> Response:
    return ok({"reply": sessions.invoke(g.actor, name, read_json(Message).content)})


@bp.get("/agents/<name>/session")
@needs(Right.READ_AGENTS)
def console(name: str) -> Response:
    return _history(sessions.open_console(g.actor.project_id, name))


@bp.post("/agents/<name>/session/messages")
@needs(Right.WRITE_AGENTS)
def send_to_console(name: str) -> Response:
    content = read_json(Message).content
    return ok({"reply": sessions.send(g.actor, sessions.open_console(g.actor.project_id, name), content)})


@bp.post("/sessions")
@needs(Right.WRITE_AGENTS)
def create() -> Response:
    body = read_json(NewSession)
    user = body.userId if body.userId and body.userId.strip() else DEFAULT_USER
    return ok({"sessionId": sessions.open_for_user(g.actor, body.profile, user)})


@bp.get("/sessions")
@needs(Right.READ_AGENTS)
def index() -> Response:
    listed = sessions.select_all(g.actor.project_id, archived=read_query(Filter).status == "archived")
    return ok([_summary(session) for session in store.scalars(listed.limit(sessions.LATEST))])


@bp.get("/sessions/<path:session_id>")
@needs(Right.READ_AGENTS)
def show(session_id: str) -> Response:
    return _history(sessions.get(g.actor.project_id, session_id))


@bp.post("/sessions/<path:session_id>/messages")
@needs(Right.WRITE_AGENTS)
def send(session_id: str) -> Response:
    content = read_json(Message).content
    return ok({"reply": sessions.send(g.actor, sessions.get(g.actor.project_id, session_id), content)})


@bp.delete("/sessions/<path:session_id>")
@needs(Right.WRITE_AGENTS)
def archive(session_id: str) -> Response:
    sessions.set_archived(g.actor, session_id, True)
    return ok({"archived": True})


def _summary(session: Session) -> dict[str, Any]:
    return {
        "sessionId": session.id,
        "profileName": session.agent_name,
        "channel": session.channel,
        "userId": session.user,
        "status": "archived" if session.is_archived else "active",
        "createdAt": clock.iso(session.created_at),
        "lastActiveAt": clock.iso(session.active_at) if session.message_count else None,
        "messageCount": session.message_count,
    }


def _history(session: Session) -> Response:
    messages = [_message(event) for event in sessions.messages(session)]
    return ok({"sessionId": session.id, "profileName": session.agent_name, "messages": messages})


def _message(event: Event) -> dict[str, Any]:
    result = event.data if Kind.TOOL_RESPONSE.matches(event) else None
    calls = event.data["calls"] if Kind.LLM_RESPONSE.matches(event) else []
    return {
        "role": _ROLES.get(event.kind, "assistant"),
        "content": FAILED_TOOL + event.text if result and result["failed"] else event.text,
        "toolName": result and result["name"],
        "toolCallId": result and result["call_id"],
        "toolCalls": [
            {"id": call["call_id"], "name": call["name"], "argumentsJson": call["arguments"]} for call in calls
        ],
    }
