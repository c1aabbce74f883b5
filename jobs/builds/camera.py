"""Takes a picture of one page of a site, and notes what went wrong on it."""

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
from webapp.core.builds.site import Site, type_of
from webapp.infra.db.columns import storable
from webapp.infra.errors import Invalid, Problem, Upstream
from webapp.infra.text.i18n import _

HOST = "site.invalid"
DESKTOP, PHONE = (1280, 800), (390, 844)
MAX_HEIGHT = 4000
MAX_FAULTS = 20
MAX_OUTSIDE_REQUESTS = 100
SECONDS = 90
LOAD_SECONDS = 20
QUIET_SECONDS = 0.4

_browsers = Semaphore(2)  # each takes a few hundred MB
_READ_PAGE = "JSON.stringify([document.title, (document.body?.innerText ?? '').slice(0, 3000)])"
_PASSED_HEADERS = ("Content-Type", "Location", "Access-Control-Allow-Origin")


@dataclass(frozen=True, slots=True)
class Picture:
    png: bytes
    text: str  # the title and the words on the page
    faults: list[str]


def take(site: Site, page: str, rules: Rules, size: tuple[int, int] = DESKTOP) -> Picture:
    visit = _Visit(site, rules)
    width, height = size
    too_slow = Upstream(_("The page was still busy after %(count)s seconds, so it has no screenshot.", count=SECONDS))
    with _browsers, gevent.Timeout(SECONDS, too_slow), devtools.open_tab(visit.hear) as tab:
        for domain in ("Fetch", "Page", "Runtime"):
            tab.call(f"{domain}.enable")
        tab.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)
        tab.call("Page.navigate", url=f"https://{HOST}/{page.lstrip('/')}")
        visit.settle()
        content = tab.call("Page.getLayoutMetrics")["cssContentSize"]
        if content["width"] > width + 1:
            visit.note(f"The page scrolls sideways: it is {content['width']:.0f} px wide in a window of {width} px.")
        whole = {"x": 0, "y": 0, "width": width, "height": min(max(content["height"], height), MAX_HEIGHT), "scale": 1}
        png = tab.call("Page.captureScreenshot", clip=whole, captureBeyondViewport=True)["data"]
        text = tab.call("Runtime.evaluate", expression=_READ_PAGE)["result"].get("value", "")
    return Picture(base64.b64decode(png), storable(str(text)[:4000]), visit.faults)


class _Visit:
    """Answers each request of the page: from the site's files, or through the project's whitelist."""

    def __init__(self, site: Site, rules: Rules) -> None:
        self.site, self.rules = site, rules
        self.faults: list[str] = []
        self.loaded, self.asked_at, self.outside_requests = Event(), 0.0, 0

    def settle(self) -> None:
        """Waits for the page to load, and then for its scripts to stop asking for more."""
        deadline = time.monotonic() + LOAD_SECONDS
        self.loaded.wait(LOAD_SECONDS)
        self.asked_at = time.monotonic()
        while time.monotonic() < min(deadline, self.asked_at + QUIET_SECONDS):
            gevent.sleep(0.05)

    def note(self, fault: str) -> None:
        if (fault := storable(fault[:400])) not in self.faults and len(self.faults) < MAX_FAULTS:
            self.faults.append(fault)

    def hear(self, tab: devtools.Tab, name: str, params: dict[str, Any]) -> None:
        if name == "Fetch.requestPaused":
            self._answer(tab, params["requestId"], params["request"])
        elif name == "Page.loadEventFired" and self.asked_at:  # not that of the blank page before
            self.loaded.set()
        elif name == "Page.javascriptDialogOpening":
            tab.call("Page.handleJavaScriptDialog", accept=True)
        elif name == "Runtime.exceptionThrown":
            details = params["exceptionDetails"]
            self.note(f"Script error: {details.get('exception', {}).get('description', details['text'])}")
        elif name == "Runtime.consoleAPICalled" and params["type"] == "error":
            self.note("Console error: " + " ".join(str(a.get("value", a.get("description"))) for a in params["args"]))

    def _answer(self, tab: devtools.Tab, request_id: str, request: dict[str, Any]) -> None:
        self.asked_at = time.monotonic()
        try:
            status, headers, body = self._fetch(request["url"], request["method"])
        except Problem as problem:
            self.note(f"Not loaded: {request['url'][:200]}. {problem.message}")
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
            return self._own_file(address.path)
        self.outside_requests += 1
        if method != "GET" or self.outside_requests > MAX_OUTSIDE_REQUESTS:
            raise Invalid(f"For a screenshot, a page may send other hosts only {MAX_OUTSIDE_REQUESTS} GET requests.")
        answer = client.request(self.rules, "GET", url, seconds=10, redirects=0)
        return answer.status, {n: answer.headers[n] for n in _PASSED_HEADERS if n in answer.headers}, answer.body

    def _own_file(self, address: str) -> tuple[int, dict[str, str], bytes]:
        if not (path := self.site.find(unquote(address))):
            if address != "/favicon.ico":  # browsers ask for it unbidden
                self.note(f"Missing file: {address}")
            return 404, {}, b""
        if self.site.lacks_slash(unquote(address)):
            return 302, {"Location": f"{address}/"}, b""
        return 200, {"Content-Type": f"{type_of(path)}; charset=utf-8"}, self.site.read(path)
