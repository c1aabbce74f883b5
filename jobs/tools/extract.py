"""The json_extract tool, which reads a value from JSON without a shell command."""

import json
import re
from typing import Annotated

from pydantic import Field

from jobs.tools.base import Context, tool
from jobs.tools.web import JsonText
from webapp.infra.errors import Invalid
from webapp.infra.text.i18n import _

_PATH_SEGMENT = re.compile(r"""\[["'](.*?)["']\]|([^.\[\]]+)""")


@tool(label=_("Pick values out of JSON"), read_only=True)
def json_extract(
    context: Context,
    text: Annotated[JsonText, Field(alias="json")],
    path: Annotated[str, Field(description="Such as a.b[0].c", max_length=1000)],
) -> str:
    """Pick one value out of JSON text."""
    try:
        value = json.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise Invalid(f"That is not JSON: {error}") from None
    for quoted, bare in _PATH_SEGMENT.findall(re.sub(r"^\$(?=$|[.\[])", "", path.strip())):
        try:
            value = value[int(bare)] if isinstance(value, list) else value[quoted or bare]
        except (LookupError, TypeError, ValueError):
            return f"There is nothing at {path}: {quoted or bare} is missing."
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
