"""The web_search tool, through SearXNG or Brave Search."""

import html
import re
from typing import Annotated
from urllib.parse import urlencode

import orjson
from pydantic import Field

from jobs.net import client
from jobs.net.guard import Rules
from jobs.registry import job
from jobs.tools.base import Context, Tool, tool
from webapp.core.tools import web_search as search_settings
from webapp.core.tools.tool_list import Group
from webapp.infra.errors import Unavailable, Upstream
from webapp.infra.text.i18n import _

MAX_RESULTS = 8
_NOT_SET_UP = _("Web search is not set up. An administrator can choose a search service under Web search.")


def _if_set_up(search: Tool, context: Context) -> Tool | str:
    return search if search_settings.service() else _NOT_SET_UP


@tool(label=_("Search the web"), group=Group.WEB, read_only=True, adapt=_if_set_up)
def web_search(context: Context, query: Annotated[str, Field(min_length=1, max_length=400)]) -> str:
    """Search the web. Gives titles, links and short extracts."""
    return "\n\n".join("\n".join(filter(None, hit.values())) for hit in results(query)) or "Nothing was found."


@job("web_search.results")
def results(query: str) -> list[dict[str, str]]:
    if not (service := search_settings.service()):
        raise Unavailable(_NOT_SET_UP)
    brave = service.kind == "brave"
    address = f"{service.url}?" + urlencode({"q": query} | ({"count": MAX_RESULTS} if brave else {"format": "json"}))
    headers = {"Accept": "application/json"} | ({"X-Subscription-Token": service.key} if brave else {})
    response = client.request(Rules.for_service(service.url), "GET", address, headers=headers, seconds=20)
    if response.status != 200:
        raise Upstream(_refusal(brave, response.status))
    try:
        answer = orjson.loads(response.body)
        hits = answer.get("web", {}).get("results", []) if brave else answer["results"]
        extract = "description" if brave else "content"
        return [
            {"title": _plain(hit.get("title")), "url": str(hit["url"]), "extract": _plain(hit.get(extract))}
            for hit in hits[:MAX_RESULTS]
        ]
    except (ValueError, LookupError, TypeError, AttributeError):
        raise Upstream(_("That address did not answer with search results. Check it under Web search.")) from None


def _refusal(brave: bool, status: int) -> str:
    if status == 429:
        return _("The search service has had too many searches. Try again later.")
    if brave and status in (401, 403, 422):
        return _("Brave Search did not accept the key. An administrator can replace it under Web search.")
    if status == 403:
        return _("SearXNG refused to answer in JSON. Add json under search.formats in its settings.yml.")
    return _("The search service answered with the error %(status)s.", status=status)


def _plain(text: str | None) -> str:
    """Brave marks the words that matched."""
    return html.unescape(re.sub("</?strong>", "", (text or "")[:1000]))
