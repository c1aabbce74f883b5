"""Checking where notices go, and fitting a text to what that place takes."""

import bisect

from webapp.core.notify import kinds
from webapp.core.notify.base import Kind, Target
from webapp.infra.db.columns import storable
from webapp.infra.errors import Invalid
from webapp.infra.text.i18n import _

MAX_FIELD = 2000
MAX_PARTS = 5
CUT = "\n[…]"


def validate(target: Target) -> Target:
    """The target with only the fields that its kind uses, each in its plain form."""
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
    """Harmless messages that each fit. If the text needs more than `MAX_PARTS`, the last one ends in `CUT`."""
    rest, found = storable(text), list[str]()
    while rest.strip():
        end = _fitting(kind, rest, "")
        if end < len(rest) and len(found) == MAX_PARTS - 1:
            return [*found, kind.escape(rest[: _fitting(kind, rest, CUT)]) + CUT]
        if rest[:end].strip():
            found.append(kind.escape(rest[:end]))
        rest = rest[end:]
    return found


def _fitting(kind: Kind, text: str, ending: str) -> int:
    """How much of the text's start fits one message. It stops at a line or a word, if one ends near the limit."""

    def size(length: int) -> int:
        return kind.size(kind.escape(text[:length]) + ending)

    most = min(len(text), kind.limit)
    end = most if size(most) <= kind.limit else bisect.bisect_right(range(most), kind.limit, key=size) - 1
    if end == len(text):
        return end
    return text.rfind("\n", end // 2, end) + 1 or text.rfind(" ", end // 2, end) + 1 or end
