"""The built-in tools as people see them. Workers publish which are installed."""

from enum import StrEnum
from typing import NamedTuple

from webapp.core.tools import web_search
from webapp.infra.db import options
from webapp.infra.text import i18n
from webapp.infra.text.i18n import _


class Group(StrEnum):
    FILES = "files"
    WEB = "web"
    PEOPLE = "people"
    BUILD = "build"
    OTHER = "other"


_TITLES = {
    Group.FILES: _("Files"),
    Group.WEB: _("Web"),
    Group.PEOPLE: _("People and memory"),
    Group.BUILD: _("In a build"),
    Group.OTHER: _("Other"),
}


class BuiltIn(NamedTuple):
    name: str
    description: str  # what the model is told
    read_only: bool
    ask_first: bool
    group: str
    label: str
    off: str  # the reason that it is unavailable, or empty if it is available


def built_in() -> list[BuiltIn]:
    """Return the built-in tools, ordered by group."""
    published = options.get("tools", [])
    off = {
        "web_search": "" if web_search.find_service() else _("Needs a search service"),
        "shell": "" if sandbox_works() else _("Needs a working sandbox"),
    }
    return [
        BuiltIn(**tool | {"group": title, "label": i18n.unpack(tool["label"]), "off": off.get(tool["name"], "")})
        for group, title in _TITLES.items()
        for tool in published
        if tool["group"] == group
    ]


def labels() -> dict[str, str]:
    return {tool["name"]: i18n.unpack(tool["label"]) for tool in options.get("tools", [])}


def sandbox_works() -> bool:
    """It counts as working until a worker has tested it."""
    return bool(options.get("sandbox", {}).get("name", True))
