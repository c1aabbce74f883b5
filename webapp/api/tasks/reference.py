"""The OpenAPI document, and a page that shows it and the management API, without any script."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from flask import render_template

from webapp.api.management.examples import EXAMPLES
from webapp.api.tasks.document import ERRORS, document
from webapp.core.accounts import installation
from webapp.web.guards import public
from webapp.web.policy import PolicyBlueprint, page_policy

bp = PolicyBlueprint("reference", page_policy())

_SAMPLES = {
    "key": "$KEY",
    "workspace_id": "$WORKSPACE_ID",
    "channel": "work-group",
    "content": "Hello!",
    "confirm": True,
    "name": "Planning",
}
_ALSO_SHOWN = {"POST": ("workspace_id", "name"), "PUT": ("name",)}


class Field(NamedTuple):
    name: str
    kind: str
    required: bool
    description: str


@bp.get("/openapi.json")
@public
def specification() -> dict[str, Any]:
    return document()


@bp.get("/reference")
@public
def index() -> str:
    paths = document()["paths"].items()
    operations = [_shown(method, path, operation) for path, methods in paths for method, operation in methods.items()]
    key = ['-H "Authorization: Bearer $KEY"']
    return render_template(
        "reference/index.html",
        operations=operations,
        management=[(each, _curl(each.method, f"/api/v1{each.path}", key, each.body)) for each in EXAMPLES],
        url=installation.public_url(),
        errors=ERRORS,
    )


def _curl(method: str, path: str, headers: list[str], body: dict[str, Any] | None) -> str:
    """In double quotes, so that the shell fills in variables."""
    parts = [f'curl{"" if method == "GET" else f" -X {method}"} "$URL{path}"', *headers]
    if body:
        text = re.sub(r"\$[A-Z_]+", lambda name: f"'\"{name[0]}\"'", json.dumps(body))
        parts.append(f"-H 'Content-Type: application/json' -d '{text}'")
    return " \\\n  ".join(parts)


def _example(method: str, path: str, operation: dict[str, Any], inputs: list[Field]) -> str:
    wanted = [field.name for field in inputs if field.required or field.name in _ALSO_SHOWN.get(method, ())]
    values = {name: _SAMPLES[name] for name in wanted if name in _SAMPLES}
    path = re.sub(r"\{(\w+)\}", lambda name: f"${name[1].upper()}", path)
    headers = ['-H "Authorization: Bearer $TOKEN"'] if operation.get("security") else []
    if method == "GET":
        query = "&".join(f"{name}={value}" for name, value in values.items())
        return _curl(method, f"{path}?{query}".rstrip("?"), headers, None)
    return _curl(method, path, headers and [*headers, '-H "X-CSRF-Token: $CSRF"'], values)


def _shown(method: str, path: str, operation: dict[str, Any]) -> dict[str, Any]:
    asked = [each for each in operation["parameters"] if each["in"] != "path"]
    inputs = [_field(each["name"], each["schema"], each["required"]) for each in asked]
    if body := operation.get("requestBody"):
        inputs += _fields(body["content"]["application/json"]["schema"])
    envelope = operation["responses"]["200"]["content"].get("application/json")
    outputs = list(_fields(envelope["schema"]["properties"]["data"])) if envelope else []
    example = _example(method.upper(), path, operation, inputs)
    return operation | {
        "method": method.upper(),
        "path": path,
        "inputs": inputs,
        "outputs": outputs,
        "example": example,
    }


def _resolved(schema: dict[str, Any]) -> dict[str, Any]:
    schema = schema | next(iter(schema.get("anyOf", ())), {})
    return schema | document()["components"]["schemas"].get(schema.get("$ref", "").rpartition("/")[2], {})


def _field(name: str, schema: dict[str, Any], required: bool) -> Field:
    schema = _resolved(schema)
    kind = " | ".join(schema.get("enum", ())) or schema.get("format") or schema["type"]
    return Field(name, kind, required, schema.get("description", ""))


def _fields(schema: dict[str, Any], prefix: str = "") -> Iterator[Field]:
    for name, each in schema.get("properties", {}).items():
        yield _field(prefix + name, each, name in schema.get("required", ()))
        inner = _resolved(each)
        yield from _fields(_resolved(inner.get("items", inner)), f"{prefix}{name}{'[]' * ('items' in inner)}.")
