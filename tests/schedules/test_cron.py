"""Cron parsing and next-run times, including clock changes."""

import random
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from webapp.infra import clock, cron
from webapp.infra.errors import Invalid


def moment(text):
    return clock.from_datetime(datetime.fromisoformat(text))


def times(expression, zone, after, count):
    parsed = cron.parse(expression, zone)
    found = parsed.upcoming(moment(after), count)
    return [clock.to_datetime(time).astimezone(parsed.zone).isoformat(" ") for time in found]


@pytest.mark.parametrize(
    ("expression", "zone", "after", "expected"),
    [
        # The inputs of the first ten are from Spring's CronExpressionTests.
        ("0 0 7 ? * MON-FRI", "UTC", "2009-09-26 12:00", "2009-09-28 07:00"),
        ("0 0 0 29 2 *", "UTC", "2007-02-10 12:00", "2008-02-29 00:00"),
        ("0 15 12 */10 1-8 5", "UTC", "2021-04-30 12:14:59", "2021-05-21 12:15"),
        ("0 0 0 L-3 * *", "UTC", "2008-01-28 00:00", "2008-02-26 00:00"),
        ("0 0 0 LW * *", "UTC", "2008-04-30 00:00", "2008-05-30 00:00"),
        ("0 0 0 1W * ?", "UTC", "2020-01-01 00:00", "2020-02-03 00:00"),
        ("0 0 0 * * 5L", "UTC", "2008-01-25 00:00", "2008-02-29 00:00"),
        ("3-57 13-28 17,18 1,15 3-12 6#1", "UTC", "2022-09-15 17:44:11", "2022-10-01 17:13:03"),
        ("0 0 9 * * *", "Europe/Amsterdam", "2021-10-30 09:00+02:00", "2021-10-31 09:00+01:00"),
        ("0 10 2 * * *", "Europe/Amsterdam", "2013-03-31 01:09+01:00", "2013-03-31 03:00+02:00"),
        ("0 0 0 31W * *", "UTC", "2027-01-30 00:00", "2027-03-31 00:00"),
        ("0 0 0 * * fril", "UTC", "2008-01-25 00:00", "2008-02-29 00:00"),
        ("0 0 0 13 * FRI", "UTC", "2027-01-01 00:00", "2027-08-13 00:00"),
        ("0 0 13 * FRI", "UTC", "2027-01-01 00:00", "2027-01-08 00:00"),
        (" @Weekly ", None, "2027-01-01 00:00", "2027-01-03 00:00"),
        ("0 8 * * *", "asia/shanghai", "2027-01-01 01:00", "2027-01-02 00:00"),
        ("0 8 * * *", "GMT-03:30", "2027-01-01 01:00", "2027-01-01 11:30"),
        ("30 1 * * *", "America/New_York", "2027-11-07 01:10-05:00", "2027-11-08 01:30-05:00"),
    ],
)
def test_the_next_time(expression, zone, after, expected):
    assert cron.parse(expression, zone).after(moment(after)) == moment(expected)


@pytest.mark.parametrize(
    ("expression", "weekdays"),
    [
        ("0 0 0 * * */2", {1, 3, 5, 7}),
        ("0 0 * * */2", {7, 2, 4, 6}),
        ("0 0 0 * * SAT-SUN", {6, 7}),
        ("0 0 0 * * SUN-TUE", {7, 1, 2}),
        ("0 0 0 * * 7-2", {7, 1, 2}),
    ],
)
def test_weekdays_are_counted_as_each_dialect_counts_them(expression, weekdays):
    assert cron.parse(expression).weekdays == weekdays


@pytest.mark.parametrize("seconds", ["", "0 "])
def test_a_fixed_time_comes_once_on_each_day_that_the_clocks_change(seconds):
    assert times(seconds + "30 1 * * *", "America/New_York", "2027-11-06 12:00", 2) == [
        "2027-11-07 01:30:00-04:00",
        "2027-11-08 01:30:00-05:00",
    ]
    assert times(seconds + "30 2 * * *", "America/New_York", "2027-03-13 12:00", 2) == [
        "2027-03-14 03:00:00-04:00",
        "2027-03-15 02:30:00-04:00",
    ]


@pytest.mark.parametrize(
    ("expression", "zone", "field", "named"),
    [
        ("not-a-cron", "UTC", "cron", "five or six fields"),
        ("", "UTC", "cron", "five or six fields"),
        ("0 25 * * *", "UTC", "cron", "“25”. Hours"),
        ("0 0 22-2 * * *", "UTC", "cron", "“22-2”. Hours"),
        ("0 0 0 32W * *", "UTC", "cron", "Days of the month"),
        ("0 0 0 * * FUNDAY", "UTC", "cron", "Days of the week"),
        ("*/0 * * * *", "UTC", "cron", "Minutes"),
        ("0 0 0 31 6 *", "UTC", "cron", "never comes"),
        ("1," * 200 + "1 * * * *", "UTC", "cron", "at most 300"),
        ("0 8 * * *", "Mars/Olympus", "zone", "Mars/Olympus"),
        ("0 8 * * *", "Asia", "zone", "not a time zone"),
    ],
)
def test_a_refusal_names_its_cause(expression, zone, field, named):
    with pytest.raises(Invalid, match=named) as refusal:
        cron.parse(expression, zone)
    assert refusal.value.field == field


def test_any_text_is_either_read_or_refused():
    rng = random.Random(1)
    pieces = ["*", "*", "*", "?", "1", "7", "0", "31", "L", "W", "#", "/", "-", ",", "MON", "JAN", "²", "٣"]
    outcomes = set()
    for _round in range(3000):
        fields = ["*"] * rng.choice([5, 6])
        fields[rng.randrange(len(fields))] = "".join(rng.choices(pieces, k=rng.randint(1, 4)))
        try:
            outcomes.add(cron.parse(" ".join(fields)).after(0) > 0)
        except Invalid:
            outcomes.add("refused")
    assert outcomes == {True, "refused"}


def random_field(rng, low, high):
    first, last = sorted(rng.sample(range(low, high + 1), 2))
    step = rng.randint(2, 9)
    return rng.choice(
        [
            ("*", set(range(low, high + 1))),
            (str(first), {first}),
            (f"{first},{last}", {first, last}),
            (f"{first}-{last}", set(range(first, last + 1))),
            (f"{first}-{last}/{step}", set(range(first, last + 1, step))),
        ]
    )


def test_dates_agree_with_looking_at_every_day():
    rng = random.Random(2)
    for _round in range(150):
        (day, days), (month, months), (weekday, weekdays) = (random_field(rng, 1, top) for top in (28, 12, 7))
        days = set(range(1, 32)) if day == "*" else days
        spring = rng.random() < 0.5
        combine = all if spring or "*" in (day, weekday) else any
        start = datetime(2027, 1, 1, tzinfo=UTC) + timedelta(days=rng.randrange(365))
        dates = (start + timedelta(days=ahead) for ahead in range(1, 15_000))
        expected = next(d for d in dates if d.month in months and combine([d.day in days, d.isoweekday() in weekdays]))
        parsed = cron.parse(f"{'0 ' * spring}0 0 {day} {month} {weekday}")
        assert parsed.after(clock.from_datetime(start)) == clock.from_datetime(expected), (day, month, weekday)


@pytest.mark.parametrize(
    ("zone", "eve"),
    [
        ("America/New_York", "2027-03-13 12:00"),
        ("America/New_York", "2027-11-06 12:00"),
        ("Australia/Lord_Howe", "2027-04-03 00:00"),
        ("Australia/Lord_Howe", "2027-10-02 00:00"),
        ("America/Sao_Paulo", "2017-10-14 12:00"),
        ("America/Sao_Paulo", "2018-02-17 12:00"),
    ],
)
def test_clock_changes_agree_with_watching_the_clock_every_minute(zone, eve):
    rng, minute = random.Random(3), timedelta(minutes=1)
    ticks = [moment(eve) + passed * 60 * clock.SECOND for passed in range(60 * 60)]
    walls = [clock.to_datetime(tick).astimezone(ZoneInfo(zone)).replace(tzinfo=None) for tick in ticks]
    for _round in range(25):
        (minute_field, minutes), (hour_field, hours) = random_field(rng, 0, 59), random_field(rng, 0, 3)
        hours = set(range(24)) if hour_field == "*" else hours
        fixed = not set("*/") & set(minute_field + hour_field)
        expected, latest = [], walls[0]
        for tick, wall in zip(ticks[1:], walls[1:], strict=True):
            newly_passed = [latest + minute * (step + 1) for step in range((wall - latest) // minute)]
            if any(each.minute in minutes and each.hour in hours for each in (newly_passed if fixed else [wall])):
                expected.append(tick)
            latest = max(latest, wall)
        parsed = cron.parse(f"0 {minute_field} {hour_field} * * *", zone)
        assert parsed.upcoming(ticks[0], len(expected)) == expected, (minute_field, hour_field)
        between = rng.randrange(ticks[0], expected[-1])
        assert parsed.after(between) == min(time for time in expected if time > between)
