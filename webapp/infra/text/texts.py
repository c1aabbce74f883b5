"""Small helpers that normalize text from users, models and files."""

import re


def one_line(text: str) -> str:
    return " ".join(text.split())


def normalize_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def truncate(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit]}…"


def join_surrogates(text: str) -> str:
    """Combine surrogate pairs, which JSON escapes can produce, into characters, and replace lone surrogates."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def split_list(text: str) -> list[str]:
    """The items of a list that was typed or pasted, with spaces, commas or semicolons between them."""
    return re.findall(r"[^\s,;，；、]+", text)
