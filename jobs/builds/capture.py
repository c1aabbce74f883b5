"""Takes a screenshot of one page of a site, and collects the page's errors."""

import base64
import time
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote, urlsplit

import gevent
from gevent.event import Event
from gevent.lock import Semaphore

from jobs.builds import devtools
from jobs.net import client
from jobs.net.guard import Rules
from webapp.core.builds.privacy import Scrubber
from webapp.core.builds.site import Site, type_of
from webapp.infra.db.columns import storable
from webapp.infra.errors import Invalid, Problem, Upstream
from webapp.infra.text.i18n import _

HOST = "site.invalid"
DESKTOP, PHONE = (1280, 800), (390, 844)
MAX_HEIGHT = 4000
MAX_PROBLEMS = 20
MAX_EXTERNAL_REQUESTS = 100
TIMEOUT_SECONDS = 90
LOAD_SECONDS = 20
NETWORK_IDLE_SECONDS = 0.4

_browsers = Semaphore(2)  # each takes a few hundred MB
_READ_PAGE = "JSON.stringify([document.title, (document.body?.innerText ?? '').slice(0, 3000)])"
_FORWARDED_HEADERS = ("Content-Type", "Location", "Access-Control-Allow-Origin")


@dataclass(frozen=True, slots=True)
class PageCapture:
    png: bytes
    text: str  # the title and the words on the page
    problems: list[str]


def capture_page(
    site: Site, scrubber: Scrubber, page: str, rules: Rules, size: tuple[int, int] = DESKTOP
) -> PageCapture:
    page_load = _PageLoad(site, scrubber, rules)
    width, height = size
    timeout_error = Upstream(
        _("The page was still busy after %(count)s seconds, so it has no screenshot.", count=TIMEOUT_SECONDS)
    )
    with _browsers, gevent.Timeout(TIMEOUT_SECONDS, timeout_error), devtools.open_tab(page_load.on_event) as tab:
        for domain in ("Fetch", "Page", "Runtime"):
            tab.call(f"{domain}.enable")
        tab.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)
        tab.call("Page.navigate", url=f"https://{HOST}/{page.lstrip('/')}")
        page_load.wait_until_idle()
        content = tab.call("Page.getLayoutMetrics")["cssContentSize"]
        if content["width"] > width + 1:
            page_load.add_problem(
                f"The page scrolls sideways: it is {content['width']:.0f} px wide in a window of {width} px."
            )
        clip = {"x": 0, "y": 0, "width": width, "height": min(max(content["height"], height), MAX_HEIGHT), "scale": 1}
        png = tab.call("Page.captureScreenshot", clip=clip, captureBeyondViewport=True)["data"]
        text = tab.call("Runtime.evaluate", expression=_READ_PAGE)["result"].get("value", "")
    return PageCapture(base64.b64decode(png), storable(str(text)[:4000]), page_load.problems)


class _PageLoad:
    """Answers each request of the page: from the site's files, or through the project's whitelist."""

    def __init__(self, site: Site, scrubber: Scrubber, rules: Rules) -> None:
        self.site, self.scrubber, self.rules = site, scrubber, rules
        self.problems: list[str] = []
        self.loaded, self.last_request_at, self.external_requests = Event(), 0.0, 0

    def wait_until_idle(self) -> None:
        """Waits for the page to load, and then for its scripts to stop making requests."""
        deadline = time.monotonic() + LOAD_SECONDS
        self.loaded.wait(LOAD_SECONDS)
        self.last_request_at = time.monotonic()
        while time.monotonic() < min(deadline, self.last_request_at + NETWORK_IDLE_SECONDS):
            gevent.sleep(0.05)

    def add_problem(self, problem: str) -> None:
        if (problem := storable(problem[:400])) not in self.problems and len(self.problems) < MAX_PROBLEMS:
            self.problems.append(problem)

    def on_event(self, tab: devtools.Tab, name: str, params: dict[str, Any]) -> None:
        if name == "Fetch.requestPaused":
            self._handle_request(tab, params["requestId"], params["request"])
        elif name == "Page.loadEventFired" and self.last_request_at:  # ignore the initial about:blank
            self.loaded.set()
        elif name == "Page.javascriptDialogOpening":
            tab.call("Page.handleJavaScriptDialog", accept=True)
        elif name == "Runtime.exceptionThrown":
            details = params["exceptionDetails"]
            self.add_problem(f"Script error: {details.get('exception', {}).get('description', details['text'])}")
        elif name == "Runtime.consoleAPICalled" and params["type"] == "error":
            self.add_problem(
                "Console error: " + " ".join(str(a.get("value", a.get("description"))) for a in params["args"])
            )

    def _handle_request(self, tab: devtools.Tab, request_id: str, request: dict[str, Any]) -> None:
        self.last_request_at = time.monotonic()
        try:
            status, headers, body = self._fetch(request["url"], request["method"])
        except Problem as problem:
            self.add_problem(f"Not loaded: {request['url'][:200]}. {problem.message}")
            tab.call("Fetch.failRequest", requestId=request_id, errorReason="BlockedByClient")
            return
        tab.call(
            "Fetch.fulfillRequest",
            requestId=request_id,
            responseCode=status,
            responseHeaders=[{"name": name, "value": value} for name, value in headers.items()],
            body=base64.b64encode(body).decode(),
        )

    def _fetch(self, url: str, method: str) -> tuple[int, dict[str, str], bytes]:
        if (address := urlsplit(url)).hostname == HOST:
            return self._serve_site_file(address.path)
        self.external_requests += 1
        if method != "GET" or self.external_requests > MAX_EXTERNAL_REQUESTS:
            raise Invalid(f"For a screenshot, a page may send other hosts only {MAX_EXTERNAL_REQUESTS} GET requests.")
        response = client.request(self.rules, "GET", url, seconds=10, redirects=0)
        return (
            response.status,
            {n: response.headers[n] for n in _FORWARDED_HEADERS if n in response.headers},
            response.body,
        )

    def _serve_site_file(self, address: str) -> tuple[int, dict[str, str], bytes]:
        if not (path := self.site.find(unquote(address))):
            if address != "/favicon.ico":  # browsers request it on their own
                self.add_problem(f"Missing file: {address}")
            return 404, {}, b""
        if self.site.lacks_slash(unquote(address)):
            return 302, {"Location": f"{address}/"}, b""
        return 200, {"Content-Type": f"{type_of(path)}; charset=utf-8"}, self.scrubber.content(self.site.read(path))
