"""The built-in tools as people see them. Workers publish which are installed."""

from typing import NamedTuple

from webapp.core import options, web_search
from webapp.core.i18n import _

_LABELS = {
    _("Files"): {
        "read_file": _("Read files"),
        "write_file": _("Write files"),
        "edit_file": _("Edit files"),
        "append_file": _("Add to files"),
        "list_dir": _("List folders"),
        "glob": _("Find files by name"),
        "grep": _("Search inside files"),
        "make_dir": _("Make folders"),
        "copy_file": _("Copy files"),
        "move_file": _("Move and rename files"),
        "delete_file": _("Delete files"),
    },
    _("Web"): {
        "fetch_webpage": _("Read web pages"),
        "web_search": _("Search the web"),
        "download_file": _("Download files"),
        "http_get": _("Get data from a web service"),
        "http_post": _("Send data to a web service"),
        "http_request": _("Make any request to a web service"),
    },
    _("People and memory"): {
        "ask_user": _("Ask a question"),
        "notify": _("Send notices"),
        "save_memory": _("Remember things"),
        "recall_memory": _("Look things up in memory"),
    },
    _("In a build"): {
        "build_site": _("Build the site"),
        "screenshot": _("Look at a page of the site"),
    },
    _("Other"): {
        "shell": _("Run commands and scripts"),
        "current_time": _("Tell the time"),
        "json_extract": _("Pick values out of JSON"),
    },
}
_PLACES = {name: (group, label) for group, labels in _LABELS.items() for name, label in labels.items()}


class BuiltIn(NamedTuple):
    name: str
    description: str  # what the model is told
    read_only: bool
    ask_first: bool
    group: str
    label: str
    off: str  # why no agent is offered it now


def built_in() -> list[BuiltIn]:
    """In the order of their groups."""
    published = {tool["name"]: tool for tool in options.get("tools", [])}
    off = {
        "web_search": "" if web_search.service() else _("Needs a search service"),
        "shell": "" if options.get("sandbox", {}).get("name", True) else _("Needs a working sandbox"),
    }
    found = []
    for name in filter(published.__contains__, _PLACES | published):
        tool, place = published[name], _PLACES.get(name, (_("Other"), name))
        found.append(
            BuiltIn(name, tool["description"], tool["read_only"], tool["ask_first"], *place, off.get(name, ""))
        )
    return found
