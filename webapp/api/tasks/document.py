"""The OpenAPI 3.1 document, made from the schemas that validate requests and from the view models."""

import functools
import inspect
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from pydantic import BaseModel, TypeAdapter

from webapp.actions.base import ACTIONS
from webapp.api.tasks import agents, exchange, routes, stream
from webapp.core.accounts.access import Right
from webapp.web import idempotency

ERRORS = {
    400: "The request is malformed. The message names the field.",
    401: "The key or token is missing, wrong, expired or revoked.",
    403: "The key lacks a permission, the thing belongs to another key, or X-CSRF-Token is wrong.",
    404: "There is no such task, plan, workspace or agent.",
    409: "The plan was answered already, or the task has ended.",
    410: "Nobody answered the plan in time.",
    413: "The request is too large.",
    429: "Too many attempts, requests, streams or queued tasks.",
    503: "The database is away, or the disk is full. Nothing was saved.",
}


class _Route(NamedTuple):
    function: Callable[..., Any]
    method: str
    path: str
    right: Right | None
    schema: type[BaseModel] | None
    result: Any  # None for a stream
    header: str | None = None  # an optional one that it reads


def _routes() -> Iterator[_Route]:
    project = routes.bp.url_prefix
    yield _Route(exchange.exchange_key, "POST", "/openapi/auth/project-key", None, exchange.Exchange, exchange.Session)
    for action in sorted(ACTIONS.values(), key=lambda action: not action.path.startswith("/tasks")):
        result = inspect.signature(action.function).return_annotation
        header = idempotency.HEADER if action.takes_idempotency_key else None
        yield _Route(
            action.function,
            action.method,
            f"{project}{action.path}",
            action.right.for_keys,
            action.schema,
            result,
            header,
        )
    yield _Route(
        stream.channel_stream,
        "GET",
        f"{project}/channels/stream",
        Right.READ,
        stream.StreamQuery,
        None,
        "Last-Event-ID",
    )
    agent_list = f"{agents.bp.url_prefix}/agents"
    yield _Route(agents.list_agents, "GET", agent_list, Right.READ_AGENTS, agents.AgentQuery, agents.AgentPage)


def _envelope(data: dict[str, Any]) -> dict[str, Any]:
    fields = {"code": {"type": "integer"}, "message": {"type": "string"}, "data": data}
    return {"application/json": {"schema": {"type": "object", "properties": fields, "required": [*fields]}}}


@functools.cache
def document() -> dict[str, Any]:
    schemas: dict[str, Any] = {}

    def schema_of(kind: Any) -> dict[str, Any]:
        schema = TypeAdapter(kind).json_schema(ref_template="#/components/schemas/{model}")
        schemas.update(schema.pop("$defs", {}))
        return schema

    paths: dict[str, Any] = {}
    for route in _routes():
        path = re.sub(r"<(\w+)>", r"{\1}", route.path)
        paths.setdefault(path, {})[route.method.lower()] = _operation(route, schema_of)
    refusal: dict[str, Any] = _envelope({"type": "null"}) | {"text/event-stream": {}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Crewhall tasks API", "version": "1"},
        "paths": paths,
        "components": {
            "schemas": schemas,
            "responses": {str(status): {"description": why, "content": refusal} for status, why in ERRORS.items()},
            "securitySchemes": {
                "token": {"type": "http", "scheme": "bearer", "bearerFormat": "JWT"},
                "csrfToken": {"type": "apiKey", "in": "header", "name": "X-CSRF-Token"},
            },
        },
    }


def _operation(route: _Route, schema_of: Callable[[Any], dict[str, Any]]) -> dict[str, Any]:
    name = route.function.__name__
    summary, _gap, description = (inspect.getdoc(route.function) or "").partition("\n\n")
    uuid, text = {"type": "string", "format": "uuid"}, {"type": "string"}
    parameters = [_parameter(part, "path", uuid, True) for part in re.findall(r"<(\w+)>", route.path)]
    parameters += [_parameter(route.header, "header", text, False)] if route.header else []
    content = _envelope(schema_of(route.result)) if route.result else {"text/event-stream": {"schema": text}}
    responses = {str(status): {"$ref": f"#/components/responses/{status}"} for status in ERRORS}
    operation = {
        "operationId": name,
        "summary": summary,
        "description": description,
        "parameters": parameters,
        "responses": {"200": {"description": "Success", "content": content}, **responses},
    }
    if route.right:
        operation["security"] = [{"token": [route.right.value]} | ({} if route.method == "GET" else {"csrfToken": []})]
    if route.schema and route.method == "GET":
        form = schema_of(route.schema)
        required = form.get("required", ())
        parameters += (_parameter(key, "query", field, key in required) for key, field in form["properties"].items())
    elif route.schema:
        operation["requestBody"] = {"content": {"application/json": {"schema": schema_of(route.schema)}}}
    return operation


def _parameter(name: str, where: str, schema: dict[str, Any], required: bool) -> dict[str, Any]:
    """A parameter is absent or text, never null."""
    value: dict[str, Any] = next(iter(schema.get("anyOf", ())), {})
    plain = {key: each for key, each in schema.items() if key != "anyOf" and each is not None} | value
    return {"name": name, "in": where, "required": required, "schema": plain}
