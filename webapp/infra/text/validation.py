"""Turns Pydantic validation errors into translatable messages."""

from pydantic_core import ErrorDetails

from webapp.infra.text.i18n import _

_LIMIT_MESSAGES = {
    "string_too_long": _("Use at most %(limit)s characters."),
    "string_too_short": _("Use at least %(limit)s characters."),
    "too_long": _("Give at most %(limit)s entries."),
    "greater_than_equal": _("Enter %(limit)s or more."),
    "greater_than": _("Enter more than %(limit)s."),
    "less_than_equal": _("Enter %(limit)s or less."),
}
_TYPE_MESSAGES = {  # keyed by prefixes of Pydantic's error type
    ("missing",): _("Fill this in."),
    ("int_",): _("Enter a whole number."),
    ("float_", "decimal_", "finite_"): _("Enter a number."),
    ("string_type",): _("This must be text."),
    ("bool_",): _("This must be true or false."),
    ("list_",): _("This must be a list."),
    ("dict_", "model_"): _("This must be an object."),
}


def explain(error: ErrorDetails) -> str:
    kind, context = error["type"], error.get("ctx", {})
    if kind == "value_error":
        return next(iter(context["error"].args), error["msg"])
    if kind in ("literal_error", "enum"):
        return _("Choose one of: %(choices)s.", choices=context["expected"].replace("' or '", "', '"))
    if context.get("min_length") == 1:
        return _("Fill this in.")
    if kind in _LIMIT_MESSAGES:
        limit = next(context[name] for name in ("max_length", "min_length", "ge", "gt", "le") if name in context)
        return _(_LIMIT_MESSAGES[kind].template, limit=limit)
    return next(
        (message for prefixes, message in _TYPE_MESSAGES.items() if kind.startswith(prefixes)),
        _("This value cannot be used here."),
    )
