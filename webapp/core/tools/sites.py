"""The sites that an agent's instructions and schedules name."""

import contextlib
import re

from webapp.core.agents.tables import Agent
from webapp.core.tools import whitelist
from webapp.core.tools.whitelist import Category
from webapp.infra import hosts
from webapp.infra.errors import Invalid

WEB_TOOLS = frozenset({"http_get", "http_post", "http_request", "fetch_webpage", "download_file", "shell"})
MAX_SITES = 20
# Without http:// or www., only these endings count: report.py and notes.md are files, though both could be sites.
_ENDINGS = "com org net edu gov io ai dev news info co cn jp ru uk de fr eu"
_LABEL = r"[a-z0-9-]{1,63}"
_SITE = re.compile(
    r"https?://(?:[^\s/@]{1,200}@)?(?P<linked>(?:\[[0-9a-f:.]{2,45}\]|[a-z0-9а-яё_.-]{1,253}+)(?::\d{1,5})?)(?![$<{])"
    r"[!-'*-~]*"
    rf"|(?<![a-z0-9_@./-])(?P<bare>www(?:\.{_LABEL}){{2,8}}|(?:{_LABEL}\.){{1,8}}(?:{'|'.join(_ENDINGS.split())}))"
    r"(?![a-z0-9_@(-]|\.[a-z0-9])",
    re.IGNORECASE,
)


def text_of(agent: Agent) -> str:
    """Return the instructions and schedule messages to scan for sites, or "" if the agent has no web tool."""
    profile = agent.profile
    messages = [schedule["message"] for schedule in profile["schedules"]]
    return "" if WEB_TOOLS.isdisjoint(profile["tools"]) else "\n".join([*messages, profile["instructions"]])


def named_in(project_id: str, text: str) -> dict[str, bool]:
    """Each site, with whether the project's agents may visit it."""
    found: dict[str, None] = {}
    for match in _SITE.finditer(text):
        with contextlib.suppress(Invalid):
            found[hosts.parse_pattern((match["linked"] or match["bare"]).rstrip("."))] = None
        if len(found) == MAX_SITES:
            break
    allowed = whitelist.entries(project_id, Category.HTTP) if found else {}
    return {site: _is_allowed(site, list(allowed)) for site in found}


def with_and_without_www(site: str) -> list[str]:
    """A site with and without www., since one usually redirects to the other."""
    bare = site.removeprefix("www.")
    return [bare, f"www.{bare}"] if bare.count(".") == 1 and ":" not in bare else [site]


def _is_allowed(site: str, allowed: list[str]) -> bool:
    host, port = hosts.split(site)
    private = host == "localhost" or ((address := hosts.parse_ip(host)) and not hosts.is_public(address))
    return (hosts.matches_exactly if private else hosts.matches)(allowed, host, port or 443)
