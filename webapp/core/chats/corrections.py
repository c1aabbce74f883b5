"""Correcting the arguments of a call before it is approved. Whatever is not corrected stays exactly as it was."""

import contextlib
import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Mapping
from typing import Any

from webapp.infra import exact_json
from webapp.infra.db.columns import storable
from webapp.infra.errors import Invalid
from webapp.infra.text import texts
from webapp.infra.text.i18n import _

MAX_DEPTH = 64
_LINE_END = re.compile(r"(\r\n|\r|\n)")
_MUST_STAY = {
    str: _("This must be text."),
    bool: _("This must be true or false."),
    int: _("Enter a number."),
    float: _("Enter a number."),
    list: _("This must be a list."),
    dict: _("This must be an object."),
}


def correctable(arguments: str) -> dict[str, Any]:
    """The values that can be corrected. A null has no type to keep, and a model may write no JSON object at all."""
    return {name: value for name, value in _parse(arguments).items() if value is not None}


def apply(arguments: str, values: Mapping[str, Any], mask: Callable[[str], str]) -> str | None:
    """The arguments with these values in place of their own, or None if that changes nothing.

    New text goes through `mask`: as in a message, a secret that somebody pastes is stored as its name.
    """
    proposed = correctable(arguments)
    for name, value in values.items():
        if name not in proposed:
            raise _refusal(name, _("The call has no such value to correct."))
        if _MUST_STAY.get(type(value)) != (rule := _MUST_STAY[type(proposed[name])]):
            raise _refusal(name, rule)
    masked = _masked(dict(values), mask)
    changed = {name: masked[name] for name in changes(arguments, exact_json.dumps(values))}
    return exact_json.dumps(_parse(arguments) | changed) if changed else None


def changes(arguments: str, corrected: str) -> dict[str, Any]:
    """The values that differ. They are compared as JSON, because Python takes `[1]` and `[true]` for equal."""
    before = {name: exact_json.dumps(value) for name, value in _parse(arguments).items()}
    return {name: value for name, value in _parse(corrected).items() if exact_json.dumps(value) != before.get(name)}


def as_text(value: Any) -> str:
    """A value as a text area holds it."""
    return texts.normalize_newlines(storable(value)) if isinstance(value, str) else exact_json.dumps(value)


def from_text(name: str, proposed: Any, typed: str) -> Any:
    """The value that somebody means who was shown `as_text(proposed)`, and left `typed` there."""
    if (typed := texts.normalize_newlines(typed)) == as_text(proposed):
        return proposed
    if isinstance(proposed, str):
        return _with_line_ends_of(proposed, typed)
    try:
        return exact_json.loads(typed)
    except (ValueError, RecursionError):
        raise _refusal(name, _MUST_STAY[type(proposed)]) from None


def _with_line_ends_of(original: str, typed: str) -> str:
    """Browsers rewrite every line end. A line that is still there gets its own back, and a new one the commonest."""
    parts = _LINE_END.split(original)
    ends: defaultdict[str, deque[str]] = defaultdict(deque)
    for line, end in zip(parts[::2], parts[1::2], strict=False):
        ends[line].append(end)
    commonest = Counter(parts[1::2] or ["\n"]).most_common(1)[0][0]
    *lines, last = typed.split("\n")
    return "".join(line + (ends[line].popleft() if ends[line] else commonest) for line in lines) + last


def _masked(value: Any, mask: Callable[[str], str], depth: int = 0) -> Any:
    if depth > MAX_DEPTH:
        raise _refusal("arguments", _("This value cannot be used here."))
    if isinstance(value, dict):
        return {name: _masked(each, mask, depth + 1) for name, each in value.items()}
    if isinstance(value, list):
        return [_masked(each, mask, depth + 1) for each in value]
    return mask(value) if isinstance(value, str) else value


def _parse(arguments: str) -> dict[str, Any]:
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(parsed := exact_json.loads(arguments), dict):
            return parsed
    return {}


def _refusal(name: str, reason: str) -> Invalid:
    return Invalid(_("%(field)s: %(reason)s", field=texts.truncate(name, 100), reason=reason), field="arguments")
