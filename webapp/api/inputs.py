"""Reading a JSON body or a query string into the schema that describes it."""

from typing import Any, TypeVar

import orjson
from flask import request
from pydantic import BaseModel, ValidationError

from webapp.infra.errors import Invalid
from webapp.infra.text.i18n import _
from webapp.infra.text.validation import explain

Schema = TypeVar("Schema", bound=BaseModel)

MAX_DEPTH = 64


def read_json(schema: type[Schema]) -> Schema:
    """An empty body counts as an empty object."""
    raw = request.get_data()
    try:
        body = orjson.loads(raw or b"{}")
    except orjson.JSONDecodeError as error:
        raise Invalid(_("The body is not valid JSON: %(reason)s.", reason=str(error))) from None
    if not isinstance(body, dict):
        raise Invalid(_("The body must be a JSON object."))
    if raw.count(b"[") + raw.count(b"{") > MAX_DEPTH and _too_deep(body):
        raise Invalid(_("The body is nested more than %(count)s levels deep.", count=MAX_DEPTH))
    return _checked(schema, body)


def read_query(schema: type[Schema]) -> Schema:
    """An empty parameter counts as absent."""
    return _checked(schema, {name: value for name, value in request.args.items() if value})


def _too_deep(body: Any) -> bool:
    level = [body]
    for _depth in range(MAX_DEPTH):
        inner = (child for each in level for child in (each.values() if isinstance(each, dict) else each))
        level = [child for child in inner if isinstance(child, dict | list)]
    return bool(level)


def _checked(schema: type[Schema], values: dict[str, Any]) -> Schema:
    try:
        return schema.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
        field = ".".join(map(str, fault["loc"]))
        reason = explain(fault)
        message = _("%(field)s: %(reason)s", field=field, reason=reason) if field else reason
        raise Invalid(message, field=field or None) from None
