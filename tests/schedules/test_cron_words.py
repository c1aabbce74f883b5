"""Cron descriptions and the schedule picker's fields."""

import pytest

from webapp.infra import cron, cron_words
from webapp.infra.cron_words import Recurrence
from webapp.infra.text import i18n


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("0 0 8 * * MON-FRI", "Every weekday at 8:00"),
        ("30 9,17 * * *", "Every day at 9:30, 17:30"),
        ("0 9 1-31 * 1", "Every day at 9:00"),
        ("0 0 10 ? * SAT,SUN", "Every weekend day at 10:00"),
        ("5 0 7 * * 1,4", "Every Monday, Thursday at 7:00:05"),
        ("0 0 9 1,15,L * *", "Every month on day 1, 15, the last day at 9:00"),
        ("0 0 9 * * 2#1", "Every month on the first Tuesday at 9:00"),
        ("0 0 0 13 * FRI", "Every month on day 13, if that is Friday, at 0:00"),
        ("0 0 13 * FRI", "Every month on day 13, and on each Friday, at 0:00"),
        ("0 0 0 15W,L-2 * *", "Every month on the weekday nearest to day 15, the last day minus 2 at 0:00"),
        ("@yearly", "Every month on day 1 at 0:00, only in January"),
        ("* * * * * *", "Every second"),
        ("*/15 * * * *", "Every 15 minutes"),
        ("20 */2 * * *", "Every 2 hours, at minute 20"),
        ("*/30 9-17 * * 1-5", "Every weekday · Every 30 minutes from 9:00 to 17:30"),
        ("*/25 * * * *", "At minute 0, 25, 50 of hour 0–23"),
        ("3-5 1 2-4 * * *", "At second 3–5 of minute 1 of hour 2–4"),
    ],
)
def test_an_expression_in_words_that_keep_their_templates(expression, words):
    described = cron_words.describe(cron.parse(expression))
    assert described == words == i18n.unpack(i18n.pack(described))


@pytest.mark.parametrize(
    ("expression", "recurrence"),
    [
        ("0 8 * * 1-5", Recurrence("weekdays", "08:00", [1, 2, 3, 4, 5])),
        ("0 30 21 * * ?", Recurrence("daily", "21:30")),
        ("0 0 9 * * 0,3", Recurrence("weekly", "09:00", [3, 7])),
        ("0 0 9 L * *", Recurrence("monthly", "09:00", day="L")),
        ("0 0 */3 * * *", Recurrence("interval", minutes=180)),
        ("0 0 9 1 1 *", Recurrence("custom")),
        ("0 0 9 LW * *", Recurrence("custom")),
        ("1 0 9 * * *", Recurrence("custom")),
    ],
)
def test_the_picker_shows_only_what_it_can_say_exactly(expression, recurrence):
    assert cron_words.recurrence_of(cron.parse(expression)) == recurrence
