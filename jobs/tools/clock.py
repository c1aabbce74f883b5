from datetime import datetime
from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import Field

from jobs.tools.base import Context, tool
from webapp.infra.errors import Invalid
from webapp.infra.text import locales
from webapp.infra.text.i18n import _


@tool(label=_("Tell the time"), read_only=True)
def current_time(
    context: Context,
    timezone: Annotated[str | None, Field(description="An IANA zone such as Asia/Tokyo. The default is UTC.")] = None,
) -> str:
    """Tell the current date and time."""
    name = (timezone or "").strip() or "UTC"
    if name != "UTC" and name not in locales.zones():
        raise Invalid(f"There is no time zone named {name}. Use an IANA name, such as Europe/Paris.")
    now = datetime.now(ZoneInfo(name))
    return f"{now:%A} {now.isoformat(' ', 'seconds')} ({name})"
