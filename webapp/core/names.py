"""The short names that people give to things."""

from webapp.core import texts
from webapp.core.errors import Invalid
from webapp.core.i18n import _

MAX_LENGTH = 100


def clean(name: str, field: str = "name") -> str:
    """The name on one line, without stray spaces."""
    name = texts.one_line(name)
    if not name:
        raise Invalid(_("Enter a name."), field=field)
    if len(name) > MAX_LENGTH:
        raise Invalid(_("Use at most %(limit)s characters.", limit=MAX_LENGTH), field=field)
    return name
