"""Validates notification targets, and splits text to fit their message size limits."""

import bisect

from webapp.core.notify import kinds
from webapp.core.notify.base import Kind, Target
from webapp.infra.db.columns import storable
from webapp.infra.errors import Invalid
from webapp.infra.text.i18n import _

MAX_FIELD = 2000
MAX_PARTS = 5
TRUNCATION_MARK = "\n[…]"


def validate(target: Target) -> Target:
    """Return the target with only the fields that its kind uses, each normalized."""
    type_name = target.type.strip().lower()
    kind = kinds.get(type_name)
    given = {each.name: getattr(target, each.name).strip() for each in kind.inputs}
    for name, value in given.items():
        if len(value) > MAX_FIELD or not value.isprintable():
            raise Invalid(_("Enter one line of at most %(limit)s characters.", limit=MAX_FIELD), field=name)
    target = kind.normalize(Target(type_name, **given))
    for each in kind.inputs:
        if each.required and not getattr(target, each.name):
            raise Invalid(_("“%(field)s” is missing.", field=each.label), field=each.name)
    return target


def split_text(kind: Kind, text: str) -> list[str]:
    """Split text into escaped messages that each fit. If it needs more than `MAX_PARTS`, the last is truncated."""
    rest, parts = storable(text), list[str]()
    while rest.strip():
        end = _fitting_length(kind, rest, "")
        if end < len(rest) and len(parts) == MAX_PARTS - 1:
            return [*parts, kind.escape(rest[: _fitting_length(kind, rest, TRUNCATION_MARK)]) + TRUNCATION_MARK]
        if rest[:end].strip():
            parts.append(kind.escape(rest[:end]))
        rest = rest[end:]
    return parts


def _fitting_length(kind: Kind, text: str, ending: str) -> int:
    """Return how many characters fit in one message, breaking at a line or word if one ends near the limit."""

    def size(length: int) -> int:
        return kind.size(kind.escape(text[:length]) + ending)

    max_length = min(len(text), kind.limit)
    end = (
        max_length
        if size(max_length) <= kind.limit
        else bisect.bisect_right(range(max_length), kind.limit, key=size) - 1
    )
    if end == len(text):
        return end
    return text.rfind("\n", end // 2, end) + 1 or text.rfind(" ", end // 2, end) + 1 or end
