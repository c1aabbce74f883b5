"""Amounts of money, as people type them and as they are quoted."""

import re
import unicodedata
from decimal import Decimal
from typing import Any

from webapp.infra.text.i18n import _


def parse(typed: Any) -> Any:
    """For a validator: takes a comma as the decimal mark, and raises ValueError where that is in doubt."""
    if not isinstance(typed, str):
        return typed
    text = re.sub(r"[\s$]", "", unicodedata.normalize("NFKC", typed))
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise ValueError(_("This could mean two amounts. Write it as 1500 or as 1.5."))
    return (
        text.replace(",", "")
        if re.fullmatch(r"\d{1,3}(,\d{3})+\.\d*|\d{1,3}(,\d{3}){2,}", text)
        else text.replace(",", ".")
    )


def plain(amount: float | None) -> str:
    """Every digit, and no exponent: 0.00002."""
    return "" if amount is None else format(Decimal(repr(amount)).normalize(), "f")


def dollars(amount: float | None) -> str:
    """$1,200.00, or with more digits if it has them: $0.015."""
    return "" if amount is None else f"${amount:,.{max(len(plain(amount).partition('.')[2]), 2)}f}"
