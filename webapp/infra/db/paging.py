"""Numbered pages of a short list, such as users or keys."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Select

from webapp.infra.db import store

SIZE = 50
_MAX_PAGE = 1_000_000


class Page(NamedTuple):
    rows: Sequence[Any]
    number: int
    has_more: bool


def page(ordered: Select[*tuple[Any, ...]], number: int) -> Page:
    number = min(max(number, 1), _MAX_PAGE)
    rows = store.rows(ordered.offset((number - 1) * SIZE).limit(SIZE + 1))
    return Page(rows[:SIZE], number, len(rows) > SIZE)
