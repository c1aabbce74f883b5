"""The languages and time zones that a person can choose."""

import functools
import zoneinfo

LANGUAGES = {"en": "English", "zh_Hans": "简体中文", "ja": "日本語", "ru": "Русский"}


@functools.cache
def zones() -> frozenset[str]:
    return frozenset(zoneinfo.available_timezones() - {"localtime", "Factory"})
