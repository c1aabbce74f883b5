"""Makes a server's input schema one that every provider accepts. A provider that refuses one refuses the whole call."""

from typing import Any

Schema = dict[str, Any]
MAX_DEPTH = 40
_COMBINATIONS = ("allOf", "anyOf", "oneOf")
_REFUSED_AT_TOP = (*_COMBINATIONS, "$ref", "not", "enum", "const")
_BY_NAME = ("properties", "patternProperties", "$defs", "definitions")
_NESTED = (*_COMBINATIONS, "items", "prefixItems", "additionalProperties")


def portable(schema: Schema) -> Schema:
    """It may allow more than the original. The server still checks each call."""
    properties, required = _fields(schema, schema, 0)
    top = {key: value for key, value in schema.items() if key not in (*_REFUSED_AT_TOP, "required")}
    flat = top | {"type": "object", "properties": properties} | ({"required": required} if required else {})
    return dict(_with_items(flat, 0))


def _fields(schema: Any, root: Schema, depth: int) -> tuple[Schema, list[str]]:
    """The properties of a schema and of all its alternatives, and the names that each alternative requires."""
    if not isinstance(schema, dict) or depth > 4:
        return {}, []
    properties, required = dict(_get(schema, "properties", dict)), [*map(str, _get(schema, "required", list))]
    for keyword in _COMBINATIONS:
        parts = _get(schema, keyword, list)[:20] + (_referenced(schema, root) if keyword == "allOf" else [])
        each = [_fields(part, root, depth + 1) for part in parts]
        for theirs, names in each:
            properties |= {name: _either(properties.get(name), value) for name, value in theirs.items()}
            required += (name for name in names if keyword == "allOf" or all(name in other for _, other in each))
    return properties, list(dict.fromkeys(required))


def _get(schema: Schema, keyword: str, kind: type) -> Any:
    return schema[keyword] if isinstance(schema.get(keyword), kind) else kind()


def _referenced(schema: Schema, root: Schema) -> list[Any]:
    group, _slash, name = _get(schema, "$ref", str).removeprefix("#/").partition("/")
    return [found] if (found := _get(root, group, dict).get(name)) else []


def _either(first: Any, second: Any) -> Any:
    return second if first in (None, second) else {"anyOf": [first, second]}


def _with_items(schema: Any, depth: int) -> Any:
    """OpenAI refuses an array that does not say what it holds."""
    if isinstance(schema, list):
        return [_with_items(each, depth + 1) for each in schema]
    if not isinstance(schema, dict) or depth > MAX_DEPTH:
        return schema
    fixed = schema | {keyword: _with_items(schema[keyword], depth + 1) for keyword in _NESTED if keyword in schema}
    for keyword in _BY_NAME:
        if named := _get(schema, keyword, dict):
            fixed[keyword] = {name: _with_items(each, depth + 1) for name, each in named.items()}
    return {"items": {}} | fixed if "array" in (schema.get("type"), *_get(schema, "type", list)) else fixed
