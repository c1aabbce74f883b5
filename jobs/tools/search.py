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


def _offer_if_configured(search: Tool, context: Context) -> Tool | str:
    return search if search_settings.find_service() else _NOT_SET_UP


@tool(label=_("Search the web"), group=Group.WEB, read_only=True, adapt=_offer_if_configured)
def web_search(context: Context, query: Annotated[str, Field(min_length=1, max_length=400)]) -> str:
    """Search the web. Gives titles, links and short extracts."""
    return "\n\n".join("\n".join(filter(None, hit.values())) for hit in fetch_results(query)) or "Nothing was found."


@job("web_search.results")
def fetch_results(query: str) -> list[dict[str, str]]:
    if not (service := search_settings.find_service()):
        raise Unavailable(_NOT_SET_UP)
    is_brave = service.kind == "brave"
    address = f"{service.url}?" + urlencode({"q": query} | ({"count": MAX_RESULTS} if is_brave else {"format": "json"}))
    headers = {"Accept": "application/json"} | ({"X-Subscription-Token": service.key} if is_brave else {})
    response = client.request(Rules.for_service(service.url), "GET", address, headers=headers, seconds=20)
    if response.status != 200:
        raise Upstream(_error_message(is_brave, response.status))
    try:
        payload = orjson.loads(response.body)
        hits = payload.get("web", {}).get("results", []) if is_brave else payload["results"]
        if not hits and (silent := payload.get("unresponsive_engines")):
            names = ", ".join(f"{engine} ({reason})" for engine, reason, *_rest in silent)[:300]
            raise Upstream(_("SearXNG could not search, because its engines did not answer: %(names)s.", names=names))
        extract_field = "description" if is_brave else "content"
        return [
            {
                "title": _strip_markup(hit.get("title")),
                "url": str(hit["url"]),
                "extract": _strip_markup(hit.get(extract_field)),
            }
            for hit in hits[:MAX_RESULTS]
        ]
    except (ValueError, LookupError, TypeError, AttributeError):
        raise Upstream(_("That address did not answer with search results. Check it under Web search.")) from None


def _error_message(is_brave: bool, status: int) -> str:
    if status == 429 and not is_brave:
        return _("SearXNG’s limiter refuses programs. In its settings, turn it off, or add this server to its pass_ip.")
    if status == 429:
        return _("The search service has had too many searches. Try again later.")
    if is_brave and status in (401, 403, 422):
        return _("Brave Search did not accept the key. An administrator can replace it under Web search.")
    if status == 403:
        return _("SearXNG refused to answer in JSON. Add json under search.formats in its settings.yml.")
    return _("The search service answered with the error %(status)s.", status=status)


def _strip_markup(text: str | None) -> str:
    """Brave wraps the words that matched in <strong> tags."""
    return html.unescape(re.sub("</?strong>", "", (text or "")[:1000]))
