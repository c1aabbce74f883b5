"""Template filters that write times, sizes and numbers in the reader's language and zone."""

import functools
import zlib
from datetime import datetime, tzinfo

import orjson
from babel import Locale, dates, units
from flask import Flask, g
from flask_babel import format_decimal, get_locale, get_timezone

from webapp.infra import clock
from webapp.infra.text.i18n import _, translate

Moment = int | datetime | str  # as stored, or as the view model of an action gives it

AVATAR_TONES = ("accent", "ok", "info", "warn")
SIZE_UNITS = ("byte", "kilobyte", "megabyte", "gigabyte")


def instant(moment: Moment) -> datetime:
    if isinstance(moment, str):
        return datetime.fromisoformat(moment)
    return moment if isinstance(moment, datetime) else clock.to_datetime(moment)


def when(moment: Moment, style: str = "datetime") -> str:
    """`style` is relative, datetime, weekday, date, time or full. What is over a week away is never relative."""
    if "reader" not in g:
        g.reader = (get_locale(), get_timezone())
    exact, (locale, zone) = instant(moment), g.reader
    if style == "relative":
        ahead = exact - clock.to_datetime(clock.now())
        if -60 < ahead.total_seconds() <= 0:
            return translate(_("just now"))
        if abs(ahead).days < 7:
            return dates.format_timedelta(ahead, add_direction=True, threshold=1, locale=locale)
    return _written(exact, style, locale, zone)


@functools.lru_cache(maxsize=1024)  # Babel is slow, and schedules share their times
def _written(exact: datetime, style: str, locale: Locale, zone: tzinfo) -> str:
    local = exact.astimezone(zone)
    if style == "full":
        return dates.format_datetime(local, "long", locale=locale)
    if style == "weekday":
        named = dates.format_skeleton("yMMMEd", local, tzinfo=zone, locale=locale)
        return f"{named} {_written(exact, 'time', locale, zone)}"
    day = [dates.format_date(local, locale=locale)] if style != "time" else []
    time = [dates.format_time(local, "short", locale=locale)] if style in ("time", "datetime") else []
    return " ".join(day + time)


def _measure(amount: float, unit: str, length: str = "short") -> str:
    return units.format_unit(amount, unit, length, "#,##0.#", locale=get_locale())  # type: ignore[arg-type]


def size(count: int) -> str:
    power = min((len(str(count)) - 1) // 3, len(SIZE_UNITS) - 1)
    return _measure(count / 1000**power, f"digital-{SIZE_UNITS[power]}", "short" if power else "long")


def duration(microseconds: int) -> str:
    seconds = microseconds / clock.SECOND
    if seconds < 1:
        return _measure(round(seconds * 1000), "duration-millisecond")
    return _measure(seconds, "duration-second") if seconds < 90 else _measure(seconds / 60, "duration-minute")


def tone(name: str) -> str:
    """The same name always gets the same colour."""
    return AVATAR_TONES[zlib.crc32(name.encode(errors="replace")) % len(AVATAR_TONES)]


def arguments(text: str) -> dict[str, str]:
    """A tool call's arguments, each as text. What a model wrote may not be a JSON object at all."""
    try:
        parsed = orjson.loads(text)
        return {
            name: value if isinstance(value, str) else orjson.dumps(value).decode() for name, value in parsed.items()
        }
    except (orjson.JSONDecodeError, orjson.JSONEncodeError, AttributeError):
        return {"": text}


def page_language() -> str:
    return str(get_locale()).replace("_", "-")


def init_app(app: Flask) -> None:
    app.jinja_env.filters.update(
        when=when,
        instant=instant,
        iso=clock.iso,
        size=size,
        duration=duration,
        number=format_decimal,
        tone=tone,
        arguments=arguments,
    )
    app.jinja_env.globals.update(page_language=page_language)
