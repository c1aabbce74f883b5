"""Describes a cron expression in words, and converts it to the schedule picker's fields."""

import functools
import itertools
from collections.abc import Collection, Iterable
from typing import NamedTuple

from cronsim.cronsim import CronSim

from webapp.infra.cron import Cron
from webapp.infra.text.i18n import _

WEEKDAYS = dict(
    enumerate((_("Monday"), _("Tuesday"), _("Wednesday"), _("Thursday"), _("Friday"), _("Saturday"), _("Sunday")), 1)
)
MONTHS = (
    *(_("January"), _("February"), _("March"), _("April"), _("May"), _("June")),
    *(_("July"), _("August"), _("September"), _("October"), _("November"), _("December")),
)
INTERVALS = (5, 10, 15, 30, 60, 120, 180, 360, 720)  # minutes that the picker offers
_WORKING_DAYS, _WEEKEND = {1, 2, 3, 4, 5}, {6, 7}
_MAX_LISTED_TIMES = 6
_ORDINALS = {
    1: _("the first %(weekday)s"),
    2: _("the second %(weekday)s"),
    3: _("the third %(weekday)s"),
    4: _("the fourth %(weekday)s"),
    5: _("the fifth %(weekday)s"),
    CronSim.LAST: _("the last %(weekday)s"),
}


class Recurrence(NamedTuple):
    """The schedule picker's fields. The page's JavaScript turns them back into an expression."""

    repeat: str = "custom"  # or weekdays, daily, weekly, monthly, interval
    time: str = "08:00"
    weekdays: Collection[int] = (1,)
    day: str = "1"
    minutes: int = 60


def recurrence_of(cron: Cron) -> Recurrence:
    if cron.seconds != {0} or len(cron.months) < 12 or cron.before_last or cron.nearest or _nth_weekdays(cron):
        return Recurrence()
    any_day, any_weekday = _matches_any_day(cron), _matches_any_weekday(cron)
    interval = _step([hour * 60 + minute for hour in cron.hours for minute in cron.minutes], 24 * 60)
    if interval in INTERVALS and any_day and any_weekday:
        return Recurrence("interval", minutes=interval)
    if len(cron.hours) > 1 or len(cron.minutes) > 1:
        return Recurrence()
    time = f"{min(cron.hours):02}:{min(cron.minutes):02}"
    if any_day and any_weekday:
        return Recurrence("daily", time)
    if any_day:
        return Recurrence("weekdays" if cron.weekdays == _WORKING_DAYS else "weekly", time, sorted(cron.weekdays))
    if any_weekday and len(cron.days) == 1 and CronSim.LAST_WEEKDAY not in cron.days:
        return Recurrence("monthly", time, day="L" if CronSim.LAST in cron.days else str(min(cron.days)))
    return Recurrence()


def describe(cron: Cron) -> str:
    """Describe the schedule, as in "Every weekday at 8:00"."""
    if len(cron.hours) * len(cron.minutes) * len(cron.seconds) <= _MAX_LISTED_TIMES:
        times = sorted(itertools.product(cron.hours, cron.minutes, cron.seconds))
        shown = (f"{hour}:{minute:02}" + (f":{second:02}" if second else "") for hour, minute, second in times)
        words: str = _("%(days)s at %(times)s", days=_describe_days(cron), times=_join_list(shown))
    elif _matches_any_day(cron) and _matches_any_weekday(cron):
        words = _describe_frequency(cron)
    else:
        words = _("%(first)s · %(second)s", first=_describe_days(cron), second=_describe_frequency(cron))
    if len(cron.months) == 12:
        return words
    return _("%(when)s, only in %(months)s", when=words, months=_join_list(MONTHS[m - 1] for m in sorted(cron.months)))


def interval_words(minutes: int) -> str:
    if minutes < 60:
        return _("Every minute") if minutes == 1 else _("Every %(count)s minutes", count=minutes)
    return _("Every hour") if minutes == 60 else _("Every %(count)s hours", count=minutes // 60)


def _describe_frequency(cron: Cron) -> str:
    seconds, minutes, hours = _step(cron.seconds, 60), _step(cron.minutes, 60), _step(cron.hours, 24)
    if seconds == 60 and hours and len(cron.minutes) == 1:
        words, minute = interval_words(hours * 60), min(cron.minutes)
        return _("%(often)s, at minute %(minute)s", often=words, minute=minute) if minute else words
    first, last = min(cron.hours), max(cron.hours)
    if seconds and minutes and (seconds == 60 or minutes == 1) and len(cron.hours) == last - first + 1:
        words = interval_words(minutes)
        if seconds < 60:
            words = _("Every second") if seconds == 1 else _("Every %(count)s seconds", count=seconds)
        span = {"start": f"{first}:00", "end": f"{last}:{max(cron.minutes):02}"}
        return words if hours == 1 else _("%(often)s from %(start)s to %(end)s", often=words, **span)
    fields = {"hours": _format_ranges(cron.hours), "minutes": _format_ranges(cron.minutes)}
    if seconds == 60:
        return _("At minute %(minutes)s of hour %(hours)s", **fields)
    return _(
        "At second %(seconds)s of minute %(minutes)s of hour %(hours)s", seconds=_format_ranges(cron.seconds), **fields
    )


def _describe_days(cron: Cron) -> str:
    if _matches_any_day(cron) and _matches_any_weekday(cron):
        return _("Every day")
    plain = [WEEKDAYS[day] for day in WEEKDAYS if day in cron.weekdays]
    nth_weekdays = [_(_ORDINALS[ordinal].template, weekday=WEEKDAYS[day]) for day, ordinal in _nth_weekdays(cron)]
    if _matches_any_day(cron):
        if cron.weekdays in (_WORKING_DAYS, _WEEKEND):
            return _("Every weekday") if cron.weekdays == _WORKING_DAYS else _("Every weekend day")
        if nth_weekdays:
            return _("Every month on %(days)s", days=_join_list(nth_weekdays + plain))
        return _("Every %(weekdays)s", weekdays=_join_list(plain))
    dates = _join_list(_describe_dates(cron))
    if _matches_any_weekday(cron):
        return _("Every month on %(days)s", days=dates)
    if cron.must_match_both_days:
        return _(
            "Every month on %(days)s, if that is %(weekdays)s,", days=dates, weekdays=_join_list(plain + nth_weekdays)
        )
    return _(
        "Every month on %(days)s, and on each %(weekdays)s,", days=dates, weekdays=_join_list(plain + nth_weekdays)
    )


def _describe_dates(cron: Cron) -> Iterable[str]:
    if numbers := [day for day in cron.days if day > 0]:
        yield _("day %(days)s", days=_format_ranges(numbers))
    yield from (_("the weekday nearest to day %(day)s", day=day) for day in sorted(cron.nearest))
    yield from (_("the last day minus %(count)s", count=count) for count in sorted(cron.before_last))
    if CronSim.LAST_WEEKDAY in cron.days:
        yield _("the last weekday")
    if CronSim.LAST in cron.days:
        yield _("the last day")


def _matches_any_day(cron: Cron) -> bool:
    """If either day field may match, one that matches every day makes the other irrelevant."""
    return cron.days >= set(range(1, 32)) or (not cron.must_match_both_days and cron.weekdays >= set(WEEKDAYS))


def _matches_any_weekday(cron: Cron) -> bool:
    return cron.weekdays >= set(WEEKDAYS) or (not cron.must_match_both_days and _matches_any_day(cron))


def _nth_weekdays(cron: Cron) -> list[tuple[int, int]]:
    return sorted(day for day in cron.weekdays if isinstance(day, tuple))


def _step(values: Collection[int], size: int) -> int:
    """Return the step if the values are 0, step, 2 * step, ... and the step divides `size`. Otherwise return 0."""
    step = size // len(values)
    return step if size % step == 0 and set(values) == set(range(0, size, step)) else 0


def _format_ranges(values: Iterable[int]) -> str:
    runs = itertools.groupby(enumerate(sorted(values)), lambda pair: pair[1] - pair[0])
    spans = ([value for _place, value in run] for _gap, run in runs)
    return ", ".join(f"{span[0]}–{span[-1]}" if len(span) > 1 else str(span[0]) for span in spans)


def _join_list(words: Iterable[str]) -> str:
    return functools.reduce(lambda first, second: _("%(first)s, %(second)s", first=first, second=second), words)
