"""When a schedule is due. Six fields mean what they do in Spring, and five what they do in Unix.

cronsim reads the fields and walks the calendar. This module adds Spring's further forms, and the clock changes.
"""

import calendar
import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

from cronsim.cronsim import SYMBOLIC_DAYS, CronSim, CronSimError, Field

from webapp.infra import clock
from webapp.infra.errors import Invalid
from webapp.infra.text import locales
from webapp.infra.text.i18n import _

MAX_LENGTH = 300
MACROS = {
    "@YEARLY": "0 0 0 1 1 *",
    "@ANNUALLY": "0 0 0 1 1 *",
    "@MONTHLY": "0 0 0 1 * *",
    "@WEEKLY": "0 0 0 * * 0",
    "@DAILY": "0 0 0 * * *",
    "@MIDNIGHT": "0 0 0 * * *",
    "@HOURLY": "0 0 * * * *",
}
_ADVICE = {
    Field.SECOND: _("Seconds go from 0 to 59."),
    Field.MINUTE: _("Minutes go from 0 to 59."),
    Field.HOUR: _("Hours go from 0 to 23."),
    Field.DAY: _("Days of the month go from 1 to 31."),
    Field.MONTH: _("Months go from 1 to 12, or from JAN to DEC."),
    Field.DOW: _("Days of the week go from 0 to 7, or from MON to SUN."),
}
_SPRING_DAY = re.compile(r"L-(?P<before_last>[1-9]|[12]\d|30)|(?P<nearest>0?[1-9]|[12]\d|3[01])W", re.ASCII)
_OFFSET = re.compile(r"(?:utc|gmt)?([+-])(1[0-8]|0?\d)(?::?([0-5]\d))?", re.ASCII)


@dataclass(frozen=True, slots=True)
class Cron:
    zone: tzinfo
    seconds: frozenset[int]
    minutes: frozenset[int]
    hours: frozenset[int]
    days: frozenset[int]  # also `CronSim.LAST` and `CronSim.LAST_WEEKDAY`
    months: frozenset[int]
    weekdays: frozenset[Any]  # 1 is Monday and 7 is Sunday; a pair is (weekday, its occurrence in the month)
    before_last: frozenset[int]  # `L-3`
    nearest: frozenset[int]  # `15W`
    must_match_both_days: bool  # a date must match both day fields, not just one
    is_interval: bool  # runs at intervals, not at fixed times of day

    def after(self, moment: int) -> int | None:
        """The first time that is later than `moment`."""
        local = clock.to_datetime(moment).astimezone(self.zone)
        wall = local.replace(tzinfo=None)
        found = self._first_match(wall, moment)
        # Once the clocks go back, the minutes that have just passed come again.
        setback = local.replace(fold=1).astimezone(UTC) - local.astimezone(UTC)
        if self.is_interval and setback and found and self._offset_at(found) != local.utcoffset():
            return self._first_match(wall - setback, moment)
        return found

    def upcoming(self, moment: int, count: int) -> list[int]:
        times: list[int] = []
        while len(times) < count and (found := self.after(times[-1] if times else moment)) is not None:
            times.append(found)
        return times

    def _first_match(self, start: datetime, moment: int) -> int | None:
        return next(
            (time for wall in _WallClockIterator(self, start) for time in self._timestamps(wall) if time > moment), None
        )

    def _timestamps(self, wall: datetime) -> Iterator[int]:
        """Yield the timestamps for a wall-clock time.

        A fixed-time schedule fires exactly once, even if a clock change repeats or skips that time.
        """
        early, late = self._fold_timestamps(wall)
        if early <= late:
            yield from (early, late) if self.is_interval else (early,)
        elif not self.is_interval:
            while early > late:
                wall = wall.replace(second=0) + timedelta(minutes=1)
                early, late = self._fold_timestamps(wall)
            yield early

    def _fold_timestamps(self, wall: datetime) -> list[int]:
        """Convert `wall` with the UTC offsets before and after a clock change.

        For a skipped time, the first result is later than the second.
        """
        return [clock.from_datetime(wall.replace(tzinfo=self.zone, fold=fold)) for fold in (0, 1)]

    def _offset_at(self, moment: int) -> timedelta | None:
        return clock.to_datetime(moment).astimezone(self.zone).utcoffset()


class _WallClockIterator(CronSim):
    """Iterates over the matching wall-clock times after `start`."""

    def __init__(self, cron: Cron, start: datetime) -> None:
        super().__init__("* * * * * *", start)
        self.cron, self.day_and = cron, cron.must_match_both_days
        self.seconds, self.minutes, self.hours = set(cron.seconds), set(cron.minutes), set(cron.hours)
        self.days, self.months, self.weekdays = set(cron.days), set(cron.months), set(cron.weekdays)

    def match_dom(self, d: date) -> bool:
        last = calendar.monthrange(d.year, d.month)[1]
        nearest = (_nearest_weekday(d.replace(day=day), last) for day in self.cron.nearest if day <= last)
        return super().match_dom(d) or last - d.day in self.cron.before_last or d.day in nearest


def _nearest_weekday(target: date, last: int) -> int:
    working = (day for day in range(1, last + 1) if target.replace(day=day).isoweekday() <= 5)
    return min(working, key=lambda day: abs(day - target.day))


@functools.lru_cache(maxsize=512)
def parse(expression: str, zone: str | None = None) -> Cron:
    """Raises `Invalid`, with the field `cron` or `zone`. No zone means UTC."""
    if len(expression) > MAX_LENGTH:
        raise _invalid(_("A cron expression can have at most %(limit)s characters.", limit=MAX_LENGTH))
    text = expression.strip().upper()
    parts = MACROS.get(text, text).split()
    if len(parts) not in (5, 6):
        raise _invalid(
            _(
                "“%(cron)s” is not a cron expression. It needs five or six fields, as in “0 8 * * MON-FRI”.",
                cron=expression,
            )
        )
    is_spring = len(parts) == 6
    second, minute, hour, day, month, weekday = parts if is_spring else ["0", *parts]
    day, weekday = ("*" if part == "?" else part for part in (day, weekday))

    def parse_field(field: Field, terms: list[str]) -> frozenset[Any]:
        try:
            return frozenset(value for term in terms for value in field.parse(term))
        except CronSimError:
            part = parts[field - 6]
            message = _(
                "The cron expression “%(cron)s” has a mistake in “%(part)s”. %(advice)s",
                cron=expression,
                part=part,
                advice=_ADVICE[field],
            )
            raise _invalid(message) from None

    special = [found for term in day.split(",") if (found := _SPRING_DAY.fullmatch(term))]
    hours = parse_field(Field.HOUR, [hour])
    cron = Cron(
        zone=parse_zone(zone),
        seconds=parse_field(Field.SECOND, [second]),
        minutes=parse_field(Field.MINUTE, [minute]),
        hours=hours,
        days=parse_field(Field.DAY, [term for term in day.split(",") if not _SPRING_DAY.fullmatch(term)]),
        months=parse_field(Field.MONTH, [month]),
        weekdays=frozenset(map(_sunday_as_seven, parse_field(Field.DOW, _weekday_terms(weekday, is_spring)))),
        before_last=frozenset(int(found["before_last"]) for found in special if found["before_last"]),
        nearest=frozenset(int(found["nearest"]) for found in special if found["nearest"]),
        must_match_both_days=is_spring or day.startswith("*") or weekday.startswith("*"),
        is_interval=len(hours) == 24 or any(sign in minute + hour for sign in "*/"),
    )
    if cron.after(clock.now()) is None:
        raise _invalid(_("The cron expression “%(cron)s” names a date that never comes.", cron=expression))
    return cron


def parse_zone(name: str | None) -> tzinfo:
    """Parse a time zone name in any letter case, or a fixed offset such as `UTC+8`."""
    wanted = (name or "").strip().lower() or "utc"
    if offset := _OFFSET.fullmatch(wanted):
        sign, hours, minutes = offset.groups("0")
        return timezone(timedelta(hours=int(sign + hours), minutes=int(sign + minutes)))
    if known := _zone_names().get(wanted):
        return ZoneInfo(known)
    message = _("“%(zone)s” is not a time zone. Use a name such as Europe/Paris or Asia/Shanghai.", zone=name)
    raise Invalid(message, field="zone")


@functools.cache
def _zone_names() -> dict[str, str]:
    return {name.lower(): name for name in locales.zones()}


def _weekday_terms(text: str, is_spring: bool) -> list[str]:
    for number, name in enumerate(SYMBOLIC_DAYS):
        text = text.replace(name, str(number))
    text = re.sub(r"(?<=[1-6]-)0\b", "7", text)  # Sunday may end a range, and may begin one
    text = re.sub(r"\b7(?=-[1-6])", "0", text)
    return (text.replace("*", "1-7") if is_spring else text).split(",")  # Spring's steps count from Monday


def _sunday_as_seven(weekday: Any) -> Any:
    return (weekday[0] or 7, weekday[1]) if isinstance(weekday, tuple) else weekday or 7


def _invalid(message: str) -> Invalid:
    return Invalid(message, field="cron")
