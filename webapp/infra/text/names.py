"""Validates display names, and generates unique names."""

import itertools
from collections.abc import Callable

from webapp.infra.errors import Invalid
from webapp.infra.text import texts
from webapp.infra.text.i18n import _

MAX_LENGTH = 100
MAX_STEM = 56  # leaves room for a number in an identifier of 64 characters


def validate(name: str, field: str = "name") -> str:
    """Return the name with its whitespace collapsed. Raises `Invalid` if it is empty or too long."""
    name = texts.one_line(name)
    if not name:
        raise Invalid(_("Enter a name."), field=field)
    if len(name) > MAX_LENGTH:
        raise Invalid(_("Use at most %(limit)s characters.", limit=MAX_LENGTH), field=field)
    return name


def first_unused(stem: str, is_taken: Callable[[str], object]) -> str:
    """The stem, or else the first of `stem-2`, `stem-3`, ... that is free."""
    numbered = (f"{stem[:MAX_STEM]}-{number}" for number in itertools.count(2))
    return next(name for name in itertools.chain([stem], numbered) if not is_taken(name))
