"""Validates display names, and derives identifiers from them."""

import itertools
import re
import unicodedata
from collections.abc import Callable

from webapp.infra.errors import Invalid
from webapp.infra.text import texts
from webapp.infra.text.i18n import _

MAX_LENGTH = 100
MAX_SLUG = 40
MAX_STEM = 56  # leaves room for a number in an identifier of 64 characters


def validate(name: str, field: str = "name") -> str:
    """Return the name with its whitespace collapsed. Raises `Invalid` if it is empty or too long."""
    name = texts.one_line(name)
    if not name:
        raise Invalid(_("Enter a name."), field=field)
    if len(name) > MAX_LENGTH:
        raise Invalid(_("Use at most %(limit)s characters.", limit=MAX_LENGTH), field=field)
    return name


def slugify(title: str, fallback: str, limit: int = MAX_SLUG) -> str:
    """Lower-case Latin words joined by hyphens, from a title in any script. A long one is cut between words."""
    spelled = "".join(map(_romanize, unicodedata.normalize("NFC", title[: 10 * limit])))
    slug = "-".join(re.findall("[a-z0-9]+", re.sub("['`]", "", spelled.lower())))
    if len(slug) > limit:
        slug = slug[: limit + 1].rpartition("-")[0] or slug[:limit]
    return slug or fallback


def _romanize(character: str) -> str:
    from anyascii import anyascii

    if unicodedata.category(character).startswith("S"):  # an emoji would be spelled out, as :rocket:
        return " "
    is_word = unicodedata.name(character, "").startswith("CJK")  # Chinese has no spaces to split at
    return f" {anyascii(character)} " if is_word else anyascii(character)


def first_unused(stem: str, is_taken: Callable[[str], object]) -> str:
    """The stem, or else the first of `stem-2`, `stem-3`, ... that is free."""
    numbered = (f"{stem[:MAX_STEM]}-{number}" for number in itertools.count(2))
    return next(name for name in itertools.chain([stem], numbered) if not is_taken(name))
