"""What the Tasks, Plans and Sessions tabs of the Activity area share: their filters."""

from datetime import date, datetime, time
from typing import Any
from zoneinfo import ZoneInfo

from flask import g
from pydantic import BaseModel, Field

from webapp.core.admin import overview
from webapp.core.chats import audience
from webapp.core.chats.filters import Filter
from webapp.infra import clock
from webapp.views.common.forms import read_form
from webapp.web.middleware import locale


class Chosen(BaseModel):
    agent: str | None = Field(None, max_length=200)
    person: int | None = Field(None, ge=1, lt=2**63)
    since: date | None = None
    through: date | None = None


def read_filter() -> tuple[Filter, dict[str, Any]]:
    """The filter in the query string, with its days in the reader's zone, and what activity/layout.html draws."""
    chosen, zone = read_form(Chosen), ZoneInfo(locale.zone())
    day_end = time.max.replace(fold=1)  # where the clock goes back at midnight, the last hour comes twice
    since, through = (
        clock.from_datetime(datetime.combine(day, at, zone)) if day else None
        for day, at in ((chosen.since, time.min), (chosen.through, day_end))
    )
    return Filter(chosen.agent, chosen.person, since, through), {
        "filters": chosen.model_dump(exclude_none=True),
        "agent_options": overview.agent_options(g.actor, chosen.agent),
        "person_options": overview.person_options(g.actor, chosen.person),
        "has_sessions": audience.sees_outsiders(g.actor),
    }
