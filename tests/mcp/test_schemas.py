"""Schemas that servers have shipped, and results that they send."""

import pytest

from jobs.mcp import schemas, tools

TEXT, LIST = {"type": "string"}, {"type": "array"}


@pytest.mark.parametrize("keyword", ["oneOf", "anyOf"])
def test_alternatives_become_one_object_that_requires_what_all_of_them_do(keyword):
    one = {"properties": {"id": TEXT, "page": TEXT}, "required": ["id", "page"]}
    other = {"properties": {"id": {"type": "integer"}, "tags": LIST}, "required": ["id"]}
    assert schemas.portable({keyword: [one, other]}) == {
        "type": "object",
        "properties": {"id": {"anyOf": [TEXT, {"type": "integer"}]}, "page": TEXT, "tags": LIST | {"items": {}}},
        "required": ["id"],
    }


def test_parts_and_references_are_merged():
    defined = {"$defs": {"Base": {"properties": {"id": TEXT}, "required": ["id"]}}}
    flat = schemas.portable(defined | {"allOf": [{"$ref": "#/$defs/Base"}, {"properties": {"items": TEXT}}]})
    assert flat == defined | {"type": "object", "properties": {"id": TEXT, "items": TEXT}, "required": ["id"]}


@pytest.mark.parametrize("odd", [{"$ref": "#"}, {"allOf": 3, "properties": []}, {"anyOf": [True, None]}])
def test_an_odd_schema_breaks_nothing(odd):
    assert schemas.portable(odd) == {"type": "object", "properties": {}}


@pytest.mark.parametrize(
    ("structured", "parts", "is_repeated"),
    [
        ({"rows": [1]}, ["Found 1 row."], False),
        ({"rows": [1]}, [], False),
        ({"rows": [1]}, ['{"rows": [1]}'], True),
        ({"result": "Sunny"}, ["Sunny"], True),
        ({"result": ["a", "b"]}, ["a", "b"], True),
    ],
)
def test_structured_content_is_kept_unless_the_text_has_it(structured, parts, is_repeated):
    assert tools._is_repeated(structured, parts) == is_repeated
