from datetime import datetime
from typing import Annotated

from pydantic import Field

from jobs.tools.base import Context, tool
from webapp.infra import cron
from webapp.infra.errors import Invalid
from webapp.infra.text import locales
from webapp.infra.text.i18n import _


@tool(label=_("Tell the time"), read_only=True)
def current_time(
    context: Context,
    timezone: Annotated[
        str | None, Field(description="An IANA zone such as Asia/Tokyo. Omit it for the asker's.")
    ] = None,
) -> str:
    """Tell the current date and time."""
    name = (timezone or "").strip() or context.zone
    if name not in ("UTC", context.zone) and name not in locales.zones():
        raise Invalid(f"There is no time zone named {name}. Use an IANA name, such as Europe/Paris.")
    now = datetime.now(cron.parse_zone(name))
    return f"{now:%A} {now.isoformat(' ', 'seconds')} ({name})"
