"""The OpenAPI document, and a page that shows it without any script."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from flask import render_template

from webapp.api.tasks.document import ERRORS, document
from webapp.web.guards import public
from webapp.web.policy import PolicyBlueprint, page_policy

bp = PolicyBlueprint("reference", page_policy())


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
    return render_template("reference/index.html", operations=operations, errors=ERRORS)


def _shown(method: str, path: str, operation: dict[str, Any]) -> dict[str, Any]:
    asked = [each for each in operation["parameters"] if each["in"] != "path"]
    inputs = [_field(each["name"], each["schema"], each["required"]) for each in asked]
    if body := operation.get("requestBody"):
        inputs += _fields(body["content"]["application/json"]["schema"])
    envelope = operation["responses"]["200"]["content"].get("application/json")
    outputs = list(_fields(envelope["schema"]["properties"]["data"])) if envelope else []
    return operation | {"method": method.upper(), "path": path, "inputs": inputs, "outputs": outputs}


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
