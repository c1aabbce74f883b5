"""Finds pages as a person does: by following plain links."""

import collections
from typing import NamedTuple
from urllib.parse import parse_qs, urldefrag, urljoin, urlsplit

import lxml.html
from werkzeug.exceptions import HTTPException
from werkzeug.routing import RequestRedirect

# What a browser may GET that is no page of Crewhall's. Any other route must be reached, and is then checked.
FRAGMENTS = """build_controls.list_needs chats.details chats.names chats.new_version chats.older files.preview
    jump.options revision.current schedule_picker.preview telegram_link.progress whitelist.asked"""
STREAMS = "build_watch.live builds_api.stream chats.stream"
FILES = """agent_files.download agent_transfer.export build_preview.enter build_preview.serve build_record.raw
    build_record.screenshot builds_api.archive builds_api.list_tokens files.content reference.specification static
    files.page personal.download usage.export"""
NO_PAGES = {*FRAGMENTS.split(), *STREAMS.split(), *FILES.split(), "oidc.callback"}
ALIKE = 6  # how many addresses of one route, with the same query names, are followed


class Page(NamedTuple):
    url: str
    endpoint: str
    title: str
    shape: frozenset  # the kinds of element in it

    @property
    def is_empty(self):
        return ("div", "empty", None) in self.shape


def page_routes(url_map):
    readable = (rule for rule in url_map.iter_rules() if "GET" in rule.methods)
    return {rule.endpoint for rule in readable if not rule.rule.startswith(("/api/", "/openapi/"))} - NO_PAGES


def crawl(client, url_map, *starts, within=""):
    """Every page that this client reaches. A link that leads to an error fails the test."""
    routes, site = url_map.bind(""), str(client.base_url)
    waiting, seen, followed = (
        collections.deque((urljoin(site, url), "") for url in starts),
        set(),
        collections.Counter(),
    )
    while waiting:
        url, source = waiting.popleft()
        if url in seen or not url.startswith(within or site):
            continue
        seen.add(url)
        parts = urlsplit(url)
        endpoint = _endpoint(routes, parts.path)
        followed[kind := (endpoint, *sorted(parse_qs(parts.query)))] += 1
        if endpoint in NO_PAGES or followed[kind] > ALIKE:
            continue
        response = client.get(url, headers={"Accept": "text/html"})
        assert response.status_code < 400, f"{source} links to {url}, which answers {response.status_code}"
        if response.is_redirect:
            links = [response.headers["Location"]]
        else:
            document = lxml.html.fromstring(response.text)
            links = document.xpath("//a/@href")
            yield Page(url, endpoint, document.findtext(".//title"), _shape(document))
        waiting.extend((urldefrag(urljoin(url, link)).url, url) for link in links)


def _endpoint(routes, path):
    try:
        return routes.match(path)[0]
    except (HTTPException, RequestRedirect):
        return None


def _shape(document):
    elements = document.xpath("//main//*[not(contains(@class, 'avatar'))]")
    return frozenset((element.tag, element.get("class", "").strip(), element.get("type")) for element in elements)
